<tool id="aimarkerfinder_report" name="AIMarkerFinder 7 report" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>writes the report, the figures and a workbook</description>
    <macros>
        <import>macros.xml</import>
        <token name="@TABLE_NAME@">@COHORT_NAME@</token>
    </macros>
    <expand macro="common" operation="0337"/>
    <command detect_errors="exit_code"><![CDATA[
#set $described = $cohort
@FIND_DESCRIPTION@
#set $validation_path = $validation or $model.extra_files_path + '/validation.json'
if [ -f '$validation_path' ]; then ln -s '$validation_path' validation.json; fi &&
@AIMARKERFINDER@ report '$cohort' '$model' --out results @DESCRIPTION@ @THREADS@
#if $autoencoder
    --autoencoder '$autoencoder'
#end if
## A validation that was skipped for lack of a GPU is empty.
\$([ -s validation.json ] && echo --validation validation.json)
&& if [ -s validation.json ]; then cp results/figures/roc.png .; fi
&& cp results/figures/by_class.png .
    ]]></command>
    <inputs>
        <expand macro="cohort"/>
        <expand macro="model"/>
        <expand macro="input" name="validation" format="json" optional="true" label="Validation"
                help="From AIMarkerFinder validate. Not needed with a validated model, which includes it."/>
        <expand macro="input" name="autoencoder" format="safetensors" optional="true" label="Autoencoder"
                help="From AIMarkerFinder train, for the plots of the embedding and the loss."/>
        <expand macro="description"/>
    </inputs>
    <outputs>
        <expand macro="output" name="overview_verdict" format="tabular" file="results/overview/verdict.tsv" label="Overview (verdict) of" hidden="true"/>
        <expand macro="output" name="overview_markers" format="tabular" file="results/overview/markers.tsv" label="Overview (markers) of" hidden="true"/>
        <expand macro="output" name="overview_formula" format="tabular" file="results/overview/formula.tsv" label="Overview (formula) of" hidden="true"/>
        <expand macro="output" name="verdict" format="txt" file="results/verdict.txt" label="Verdict on"/>
        <expand macro="output" name="by_class" format="png" file="by_class.png" label="Plot of the markers of"/>
        <expand macro="output" name="roc" format="png" file="roc.png" label="Plot of the held-out performance of">
            <filter>validation or model.dbkey == 'aimarkerfinder_validated_model'</filter>
        </expand>
        <expand macro="figures_output"/>
        <expand macro="report_outputs"/>
    </outputs>
    <tests>
        <test expect_num_outputs="11">
            <param name="cohort" value="small.tsv" ftype="tabular"/>
            <param name="model" value="small_model.json" ftype="json"/>
            <param name="validation" value="small_validation.json" ftype="json"/>
            <param name="autoencoder" value="small_autoencoder.safetensors" ftype="safetensors"/>
            <output name="verdict">
                <assert_contents>
                    <has_text text="markers were selected"/>
                    <has_text_matching expression="an\sAUC\sof\s(0\.9\d|1\.00)"/>
                </assert_contents>
            </output>
            <output name="by_class">
                <assert_contents>
                    <has_image_width width="1340"/>
                </assert_contents>
            </output>
            <output name="features">
                <assert_contents>
                    <has_n_lines n="21"/>
                    <has_text_matching expression="^feature\teffect\tlow\thigh\tp_value\tfdr\n((β-Ala|5'-AMP \$x)\t.*\n){2}"/>
                </assert_contents>
            </output>
            <output name="workbook">
                <assert_contents>
                    <has_archive_member path="xl/sharedStrings.xml">
                        <has_text text="β-Ala"/>
                    </has_archive_member>
                </assert_contents>
            </output>
            <output_collection name="figures" type="list">
                <element name="roc.svg">
                    <assert_contents>
                        <has_text text="&lt;svg"/>
                    </assert_contents>
                </element>
            </output_collection>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Says in plain words whether there is a signal, which markers carry it, and how well their formula did on held-out
samples; with the figures and a methods paragraph for a manuscript.

@PIPELINE@

**Inputs**

The cohort table and its validated model. The autoencoder adds the appendix's plots of the networks.

**Outputs**

- **Report**: a PDF. Click its eye icon to read it.
- **Report (HTML)**: the same as one web page. Download it, since Galaxy shows HTML as plain text unless your
  administrator allows it.
- **Workbook**: the markers, the performance, the held-out predictions, and a calculator: type a new sample's raw values
  and read off its class.
- **All features**: each feature's effect, interval, p-value and false discovery rate.
- **Figures**: each as PNG and as editable SVG.
- **Verdict** and the two **plots**: the main results, for the workflow's own report.
    ]]></help>
    <expand macro="citations"/>
</tool>
