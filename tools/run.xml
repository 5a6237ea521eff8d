<tool id="aimarkerfinder_run" name="AIMarkerFinder" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>finds a few markers and a formula, validates them, and writes a report</description>
    <macros>
        <import>macros.xml</import>
        <token name="@TABLE_NAME@">#set $datasets = [$source.table] if $source.file_count == 'one' else $source.tables#@JOINED_NAME@</token>
    </macros>
    <expand macro="common" operation="3936">
        <expand macro="network_requirements"/>
    </expand>
    <command detect_errors="exit_code"><![CDATA[
#set $table_datasets = [$source.table] if $source.file_count == 'one' else $source.tables
#set $files = {'table': $table_datasets, 'samples': [$samples], 'annotations': [$more.annotations]}
@LINK_FILES@
@AIMARKERFINDER@ run $paths['table'] --out results @THREADS@
@SHEETS@
@READING_OPTIONS@
#if $source.file_count == 'several'
    $format_option('--layer-names', $source.layer_names)
#end if
#if $outcome.outcome_type == 'classes'
    $format_option('--class-column', $outcome.class_column)
    $format_option('--classes', $outcome.classes)
    $format_option('--positive-class', $outcome.options.positive_class)
    $format_option('--prevalence', $outcome.options.prevalence)
    $format_option('--preset', $outcome.options.preset)
    #if $outcome.options.cutoff.target == 'specificity'
        $format_option('--target-specificity', $outcome.options.cutoff.target_specificity)
    #elif $outcome.options.cutoff.target == 'sensitivity'
        $format_option('--target-sensitivity', $outcome.options.cutoff.target_sensitivity)
    #end if
#elif $outcome.outcome_type == 'survival'
    $format_option('--horizon', $outcome.horizon)
#end if
$format_option('--panel-size', $panel_size)
$format_option('--normalise', $modelling.normalise, 'preset')
$format_option('--kind', $modelling.kind)
$format_option('--log', $modelling.log, 'preset')
$format_option('--fill', $modelling.fill)
$format_option('--seed', $modelling.seed)
$format_option('--device', $modelling.device)
#if $validation.condition == 'yes'
    --validate
#elif $validation.condition == 'no'
    --no-validate
#end if
$format_option('--hold-out', $validation.hold_out)
$format_option('--baselines', $validation.baselines, 'preset')
$format_option('--folds', $validation.folds)
$format_option('--repeats', $validation.repeats)
$format_option('--permutations', $validation.permutations)
$format_option('--target-precision', $validation.target_precision)
    ]]></command>
    <inputs>
        <conditional name="source">
            <param name="file_count" type="select" label="Your measurements are in">
                <option value="one" selected="true">One table</option>
                <option value="several">Several files: one per sample, or one per omics layer</option>
            </param>
            <when value="one">
                <expand macro="table"/>
            </when>
            <when value="several">
                <expand macro="tables"/>
                <expand macro="layer_names"/>
            </when>
        </conditional>
        <expand macro="samples"/>
        <expand macro="outcome">
            <token name="classes">
                <expand macro="class_column"/>
                <expand macro="classes"/>
                <section name="options" title="Class to detect, cut-off and method">
                    <expand macro="positive_class"/>
                    <expand macro="prevalence"/>
                    <expand macro="cutoff"/>
                    <param argument="--preset" type="select" label="Method">
                        <expand macro="presets"/>
                    </param>
                </section>
            </token>
            <token name="survival">
                <expand macro="horizon"/>
            </token>
        </expand>
        <expand macro="subject_column"/>
        <expand macro="panel_size"/>
        <expand macro="design">
            <expand macro="include"/>
        </expand>
        <expand macro="filters" title="Choose samples and features"/>
        <expand macro="layout"/>
        <section name="modelling" title="Preprocessing, seed and device">
            <expand macro="normalise"/>
            <expand macro="kind"/>
            <expand macro="log"/>
            <expand macro="fill"/>
            <expand macro="seed"/>
            <expand macro="device"/>
        </section>
        <section name="validation" title="Validation">
            <param name="condition" type="select" label="Validate" help="The published method's validation takes hours without a GPU.">
                <option value="auto" selected="true">Yes, but the published method only on a GPU</option>
                <option value="yes">Always</option>
                <option value="no">No</option>
            </param>
            <expand macro="hold_out"/>
            <expand macro="baselines"/>
            <expand macro="folds"/>
        </section>
        <param name="write_figures" type="boolean" label="Also write each figure as PNG and SVG"/>
    </inputs>
    <outputs>
        <expand macro="figures_output">
            <filter>write_figures</filter>
        </expand>
        <expand macro="output" name="model" format="json" file="results/model.json" label="Model of"/>
        <expand macro="table_output" name="markers" file="results/markers.tsv" label="Markers of" columns="rank,feature,selected,score"/>
        <expand macro="report_outputs"/>
    </outputs>
    <tests>
        <!-- Two of three classes, from a spreadsheet's export; the class to detect, its prevalence and a target specificity. -->
        <test expect_num_outputs="6">
            <conditional name="source">
                <param name="file_count" value="one"/>
                <param name="table" value="spreadsheet.csv" ftype="txt"/>
            </conditional>
            <conditional name="outcome">
                <param name="outcome_type" value="classes"/>
                <param name="class_column" value="Patient's status"/>
                <param name="classes" value="case, control"/>
                <section name="options">
                    <param name="positive_class" value="control"/>
                    <param name="prevalence" value="0.05"/>
                    <conditional name="cutoff">
                        <param name="target" value="specificity"/>
                        <param name="target_specificity" value="0.8"/>
                    </conditional>
                </section>
            </conditional>
            <section name="validation">
                <param name="repeats" value="1"/>
            </section>
            <output name="markers">
                <assert_contents>
                    <has_text_matching expression="\n[12]\tβ-Ala\tyes\t"/>
                    <has_text_matching expression="\n[12]\t5'-AMP \$x\tyes\t"/>
                </assert_contents>
            </output>
            <output name="features">
                <assert_contents>
                    <has_n_lines n="21"/>
                    <has_text_matching expression="^feature\teffect\tlow\thigh\tp_value\tfdr\n((β-Ala|5'-AMP \$x)\t.*\n){2}"/>
                </assert_contents>
            </output>
            <output name="model">
                <assert_contents>
                    <has_json_property_with_text property="positive_class" text="control"/>
                    <has_json_property_with_value property="prevalence" value="[0.95, 0.05]"/>
                    <has_json_property_with_value property="target_specificity" value="0.8"/>
                </assert_contents>
            </output>
            <assert_stdout>
                <has_text text='"control" is predicted if its probability is at least'/>
            </assert_stdout>
        </test>
        <!-- The published method. -->
        <test expect_num_outputs="6">
            <conditional name="source">
                <param name="file_count" value="one"/>
                <param name="table" value="small.tsv" ftype="tabular"/>
            </conditional>
            <conditional name="outcome">
                <param name="outcome_type" value="classes"/>
                <section name="options">
                    <param name="preset" value="published"/>
                </section>
            </conditional>
            <output name="model">
                <assert_contents>
                    <has_json_property_with_text property="network" text="full"/>
                    <has_json_property_with_text property="kan_optimiser" text="lbfgs"/>
                </assert_contents>
            </output>
        </test>
        <!-- A continuous outcome. -->
        <test expect_num_outputs="6">
            <conditional name="source">
                <param name="file_count" value="one"/>
                <param name="table" value="continuous.tsv" ftype="tabular"/>
            </conditional>
            <conditional name="outcome">
                <param name="outcome_type" value="continuous"/>
                <param name="outcome_column" value="outcome"/>
            </conditional>
            <section name="validation">
                <param name="repeats" value="1"/>
            </section>
            <output name="markers">
                <assert_contents>
                    <has_text_matching expression="\n[12]\tβ-Ala\tyes\t"/>
                </assert_contents>
            </output>
            <output name="html">
                <assert_contents>
                    <has_text_matching expression="R²"/>
                </assert_contents>
            </output>
        </test>
        <!-- Survival. -->
        <test expect_num_outputs="6">
            <conditional name="source">
                <param name="file_count" value="one"/>
                <param name="table" value="survival.tsv" ftype="tabular"/>
            </conditional>
            <conditional name="outcome">
                <param name="outcome_type" value="survival"/>
                <param name="time_column" value="time"/>
                <param name="event_column" value="event"/>
            </conditional>
            <section name="validation">
                <param name="repeats" value="1"/>
            </section>
            <output name="markers">
                <assert_contents>
                    <has_text_matching expression="\n[12]\tβ-Ala\tyes\t"/>
                </assert_contents>
            </output>
            <output name="html">
                <assert_contents>
                    <has_text_matching expression="concordance"/>
                </assert_contents>
            </output>
        </test>
        <!-- Two layers, named after their datasets. -->
        <test expect_num_outputs="6">
            <conditional name="source">
                <param name="file_count" value="several"/>
                <param name="tables" value="w4m_matrix.tsv,proteins.tsv" ftype="tabular"/>
            </conditional>
            <param name="samples" value="w4m_samples.csv" ftype="csv"/>
            <conditional name="outcome">
                <param name="outcome_type" value="classes"/>
                <param name="class_column" value="status"/>
            </conditional>
            <section name="validation">
                <param name="repeats" value="1"/>
            </section>
            <output name="markers">
                <assert_contents>
                    <has_text_matching expression="\tproteins:CRP\tyes\t"/>
                </assert_contents>
            </output>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Finds a few markers that predict an outcome (classes, a continuous value or survival), fits a formula that you can read,
and estimates by cross-validation how well it will do on new samples. If no feature is associated with the outcome beyond
chance, it says so and gives no markers.

The defaults suit most tables. The step tools (**prepare** to **report**) give the same results, and have every setting.

**Input**

@INPUT_HELP@

**Outputs**

- **Report**: a PDF with the verdict, what was read, the figures and a methods paragraph. Click its eye icon to read it.
  **Report (HTML)** is the same as a web page.
- **Workbook**: the markers, the performance, the held-out predictions, and a calculator for a new sample.
- **Markers**: a row per candidate, best first. ``selected`` is ``yes`` for the panel. ``confirmed`` is ``yes`` for a marker
  that is significant alone; the others only support the prediction.
- **All features**: each feature's effect, interval, p-value and false discovery rate.
- **Model**: for **AIMarkerFinder predict**.
    ]]></help>
    <expand macro="citations_with_kan"/>
</tool>
