<tool id="aimarkerfinder_validate" name="AIMarkerFinder 6 validate" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>estimates how well the model will do on new samples</description>
    <macros>
        <import>macros.xml</import>
        <token name="@TABLE_NAME@">@COHORT_NAME@</token>
    </macros>
    <expand macro="common" operation="2428">
        <expand macro="network_requirements"/>
    </expand>
    <command detect_errors="exit_code"><![CDATA[
#set $described = $cohort
@FIND_DESCRIPTION@
#if $condition == 'gpu'
    if ! python -c 'import sys, torch; sys.exit(not torch.cuda.is_available())'; then
        echo 'Not validated: this job had no GPU. Set "Validate" to "Always" to validate on the CPU, which is slow.'
        | tee performance.tsv markers.tsv held_out.tsv confusion.tsv sizes.tsv && touch validation.json;
    else
#end if
@AIMARKERFINDER@ validate '$cohort' '$model' --out validation.json @DESCRIPTION@ @THREADS@
#if $part
    --part "\$(cat '$part')"
#else
    @TABLES@
#end if
$format_option('--preset', $preset, 'preset')
$format_option('--hold-out', $hold_out)
$format_option('--baselines', $baselines, 'preset')
$chosen_elsewhere
$format_option('--device', $advanced.device)
$format_option('--folds', $advanced.folds)
$format_option('--repeats', $advanced.repeats)
$format_option('--permutations', $advanced.permutations)
$format_option('--target-precision', $advanced.target_precision)
#if $condition == 'gpu'
    ; fi
#end if
#if not $part
    @ATTACH_VALIDATION@
#end if
    ]]></command>
    <inputs>
        <expand macro="cohort"/>
        <expand macro="model"/>
        <expand macro="description"/>
        <expand macro="hold_out"/>
        <expand macro="baselines"/>
        <param argument="--chosen-elsewhere" type="boolean" truevalue="--chosen-elsewhere" falsevalue=""
               label="Features were chosen on other samples"
               help="Only for a model made from your own list. A list that was chosen on these samples can't be validated on them."/>
        <param name="part" type="data" format="txt" optional="true" label="Run only these parts"
               help="To spread a long validation over a cluster, give the collection from AIMarkerFinder split; then run AIMarkerFinder merge."/>
        <expand macro="later_preset"/>
        <param name="condition" type="select" label="Validate" help="For workflows: the published method's validation is slow without a GPU.">
            <option value="always" selected="true">Always</option>
            <option value="gpu">Only if the job has a GPU</option>
        </param>
        <section name="advanced" title="Advanced">
            <expand macro="device"/>
            <expand macro="folds"/>
        </section>
    </inputs>
    <outputs>
        <expand macro="validation_outputs">
            <filter>not part</filter>
        </expand>
    </outputs>
    <tests>
        <!-- Two strong markers: every fold finds them, and the interval still shows that 30 samples are few. -->
        <test expect_num_outputs="7">
            <param name="cohort" value="small.tsv" ftype="tabular"/>
            <param name="model" value="small_model.json" ftype="json"/>
            <section name="advanced">
                <param name="folds" value="3"/>
                <param name="repeats" value="1"/>
            </section>
            <output name="performance">
                <assert_contents>
                    <has_text_matching expression="\nformula\tauc\t(0\.9[7-9]\d*|1\.0)\t0\.[6-8]\d*\t"/>
                    <has_text_matching expression="\nlasso\tauc\t(0\.9|1\.0)"/>
                </assert_contents>
            </output>
            <output name="markers">
                <assert_contents>
                    <has_text_matching expression="\n1\tβ-Ala\tyes\t[\d.]+\t1\.0\t.*higher in control"/>
                </assert_contents>
            </output>
            <output name="held_out">
                <assert_contents>
                    <has_n_lines n="241"/>
                </assert_contents>
            </output>
        </test>
        <!-- Without a GPU, the table says why it has no metrics. -->
        <test expect_num_outputs="7">
            <param name="cohort" value="small.tsv" ftype="tabular"/>
            <param name="model" value="small_model.json" ftype="json"/>
            <param name="condition" value="gpu"/>
            <output name="performance">
                <assert_contents>
                    <has_text_matching expression='^Not validated: this job had no GPU. Set "Validate"|\nformula\tauc\t'/>
                </assert_contents>
            </output>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Cross-validates the whole pipeline: holds some subjects out, repeats preprocessing, selection and fitting on the others
with your settings, and predicts those held out. Every sample is held out once in each repeat. Since the markers are
selected anew in each fold, the selection does not bias the metrics. These are the metrics to publish.

@PIPELINE@

**Inputs**

The cohort table, and the model that was fitted to it.

**Outputs**

- **Held-out performance**: each model's metrics, with a 95 % interval from ``low`` to ``high``. For classes the main one is the area
  under the ROC curve (AUC), for survival the concordance index; for both, 0.5 is chance and 1 is perfect. For a
  continuous outcome it is R², where 0 is chance. An interval that includes chance doesn't show that the model works.
- **Markers with their evidence**: as from **select**, with ``frequency``, the proportion of folds that chose the marker.
  A low one means that another cohort would likely give another marker; ``stand_ins`` names the likely ones.
- **Confusion matrix**: how many samples of each class were given each class.
- **Performance by panel size**: what one more marker buys.
- **Held-out predictions**: every sample's predictions, from which the performance can be recomputed.
- **Validation**: all of this as one JSON file.
- **Validated model**: the model with its validation, which **report** proposes.
    ]]></help>
    <expand macro="citations"/>
</tool>
