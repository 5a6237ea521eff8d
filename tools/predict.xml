<tool id="aimarkerfinder_predict" name="AIMarkerFinder 8 predict" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>applies a model to new samples</description>
    <macros>
        <import>macros.xml</import>
        <token name="@TABLE_NAME@">#set $datasets = $table#@JOINED_NAME@</token>
    </macros>
    <expand macro="common" operation="2423"/>
    <command detect_errors="exit_code"><![CDATA[
#set $files = {'table': list($table) + list($more_tables or []), 'samples': [$samples]}
@LINK_FILES@
@AIMARKERFINDER@ predict '$model' $paths['table'] --out predictions.tsv --shift shift.tsv
@SHEETS@
#if $scoring.score == 'yes'
    --performance performance.tsv --confusion confusion.tsv --report report.pdf
    $format_option('--class-column', $scoring.class_column)
    $format_option('--subject-column', $scoring.subject_column)
    $format_option('--outcome-column', $scoring.columns.outcome_column)
    $format_option('--time-column', $scoring.columns.time_column)
    $format_option('--event-column', $scoring.columns.event_column)
    $format_option('--event-value', $scoring.columns.event_value)
    $format_option('--start-column', $scoring.columns.start_column)
    $format_option('--time-unit', $scoring.columns.time_unit, 'auto')
    $format_option('--batch-column', $scoring.columns.batch_column)
    $format_option('--order-column', $scoring.columns.order_column)
#end if
#if $write_contributions
    --contributions contributions.tsv
#end if
$format_option('--classifier', $classifier)
$format_option('--threshold', $threshold)
$format_option('--positive-class', $positive_class)
$format_option('--shared-names', $shared_names)
$format_option('--reference', $reference)
$format_option('--exclude', $exclude)
@LAYOUT_OPTIONS@
$format_option('--layer-names', $layout.layer_names)
$layout.trust_names
    ]]></command>
    <inputs>
        <expand macro="model"/>
        <expand macro="user_file" name="table" multiple="true" label="Table"
                help="The new samples, in any layout that AIMarkerFinder reads: one table, or several files or a collection, which are joined."/>
        <expand macro="user_file" name="more_tables" optional="true" multiple="true" label="More tables"
                help="The other omics layers of these samples, or further samples."/>
        <expand macro="samples"/>
        <param argument="--classifier" type="select" label="Predict with">
            <option value="formula" selected="true">The formula</option>
            <option value="kan">The Kolmogorov-Arnold network</option>
            <option value="forest">The random forest</option>
            <option value="tree">The decision tree</option>
        </param>
        <conditional name="scoring">
            <param name="score" type="select" label="Score the model on these samples">
                <option value="yes" selected="true">Yes, if the table or the sheet has their outcome</option>
                <option value="no">No</option>
            </param>
            <when value="yes">
                <expand macro="class_column"/>
                <expand macro="subject_column"/>
                <section name="columns" title="Other outcomes, and batches">
                    <expand macro="text" argument="--outcome-column" label="Outcome column" help="The heading of a continuous outcome."/>
                    <expand macro="text" argument="--time-column" label="Time column" help="The heading of the time to the event."/>
                    <expand macro="text" argument="--event-column" label="Event column" help="The heading of the column that says whether it occurred."/>
                    <expand macro="event_value"/>
                    <expand macro="time_fields">
                        <option value="model">The unit that the model was trained in</option>
                    </expand>
                    <expand macro="batch_fields"/>
                </section>
            </when>
            <when value="no"/>
        </conditional>
        <param argument="--threshold" type="float" optional="true" min="0.001" max="0.999" label="Threshold"
               help="Of two classes, the probability from which the class to detect is called. Empty takes the model's."/>
        <expand macro="text" argument="--positive-class" label="Class to detect" help="The class that the threshold applies to. Empty takes the model's."/>
        <param argument="--shared-names" type="select" label="Names that the training set also has">
            <option value="ask" selected="true">Stop and ask, unless their values settle it</option>
            <option value="same">The same samples or subjects: don't score them</option>
            <option value="different">Other samples that reuse the names</option>
        </param>
        <param name="write_contributions" type="boolean" label="Contributions" help="Also write each marker's contribution to each sample's score. For the formula only."/>
        <expand macro="text" argument="--reference" area="true" label="Reference samples"
                help="Their names, with commas between them. The markers are recentred on them, for samples measured in another run or laboratory. Without a class in the table, they are taken for controls. They are not scored."/>
        <expand macro="text" argument="--exclude" area="true" label="Leave out" help="Samples, with commas between them."/>
        <expand macro="layout">
            <expand macro="layer_names"/>
            <param argument="--trust-names" type="boolean" truevalue="--trust-names" falsevalue="" label="Trust names"
                   help="Match the markers by name even if the names are row numbers or repeated. Only if this table has the training table's features in the same order."/>
        </expand>
    </inputs>
    <outputs>
        <expand macro="table_output" name="predictions" file="predictions.tsv" label="Predictions for" columns="sample"/>
        <expand macro="table_output" name="shift" file="shift.tsv" label="Shift of the markers in" columns="feature,shift_in_sd,shifted,missing,missing_in_training,missing_more_often"/>
        <expand macro="table_output" name="performance" file="performance.tsv" label="Performance on" columns="model,metric,value,low,high,note">
            <filter>scoring['score'] == 'yes'</filter>
        </expand>
        <expand macro="table_output" name="confusion" file="confusion.tsv" label="Confusion matrix of" columns="model,class,predicted,samples,share,low,high">
            <filter>scoring['score'] == 'yes'</filter>
        </expand>
        <expand macro="table_output" name="contributions" file="contributions.tsv" label="Contributions of the markers in" columns="sample">
            <filter>write_contributions</filter>
        </expand>
        <expand macro="output" name="report" format="pdf" file="report.pdf" label="Validation report on">
            <filter>scoring['score'] == 'yes'</filter>
        </expand>
    </outputs>
    <tests>
        <!-- A table with classes is scored by default. -->
        <test expect_num_outputs="6">
            <param name="model" value="small_model.json" ftype="json"/>
            <param name="table" value="small_new_samples.tsv" ftype="tabular"/>
            <param name="write_contributions" value="true"/>
            <output name="contributions">
                <assert_contents>
                    <has_text text="β-Ala"/>
                </assert_contents>
            </output>
            <output name="performance">
                <assert_contents>
                    <has_text_matching expression="formula\tauc\t1\.0\t"/>
                </assert_contents>
            </output>
            <output name="predictions">
                <assert_contents>
                    <has_n_lines n="7"/>
                    <has_text text="sample&#9;predicted&#9;p_case&#9;p_control&#9;flag"/>
                    <has_text_matching expression="S31\tcontrol\t0\.0"/>
                    <has_text_matching expression="S32\tcase\t(0\.[5-9]|1\.0)"/>
                </assert_contents>
            </output>
        </test>
        <!-- Names that the training set has are scored only as other samples. The threshold is for the class that the form gives. -->
        <test expect_num_outputs="5">
            <param name="model" value="small_model.json" ftype="json"/>
            <param name="table" value="small_reused_names.tsv" ftype="tabular"/>
            <param name="shared_names" value="different"/>
            <param name="exclude" value="S06"/>
            <param name="positive_class" value="control"/>
            <param name="threshold" value="0.999"/>
            <output name="performance">
                <assert_contents>
                    <has_text text="formula&#9;auc&#9;"/>
                </assert_contents>
            </output>
            <output name="predictions">
                <assert_contents>
                    <has_text_matching expression="\nS\d+\tcase\t0\.[0-4]"/>
                    <not_has_text text="S06"/>
                </assert_contents>
            </output>
        </test>
        <!-- A continuous outcome is scored under the heading that the form gives. -->
        <test expect_num_outputs="5">
            <param name="model" value="continuous_model.json" ftype="json"/>
            <param name="table" value="continuous_new_samples.tsv" ftype="tabular"/>
            <conditional name="scoring">
                <param name="score" value="yes"/>
                <section name="columns">
                    <param name="outcome_column" value="Y"/>
                </section>
            </conditional>
            <output name="performance">
                <assert_contents>
                    <has_text_matching expression="\nformula\tr2\t0\.[5-9]"/>
                </assert_contents>
            </output>
        </test>
        <!-- So is survival. -->
        <test expect_num_outputs="5">
            <param name="model" value="survival_model.json" ftype="json"/>
            <param name="table" value="survival_new_samples.tsv" ftype="tabular"/>
            <conditional name="scoring">
                <param name="score" value="yes"/>
                <section name="columns">
                    <param name="time_column" value="T"/>
                    <param name="event_column" value="E"/>
                    <param name="event_value" value="1"/>
                </section>
            </conditional>
            <output name="performance">
                <assert_contents>
                    <has_text_matching expression="\nformula\tconcordance\t0\.[5-9]"/>
                </assert_contents>
            </output>
        </test>
        <!-- The wrong JSON file is named for what it is. -->
        <test expect_failure="true" expect_exit_code="2">
            <param name="model" value="small_panel.json" ftype="json"/>
            <param name="table" value="small_new_samples.tsv" ftype="tabular"/>
            <assert_stderr>
                <has_text text="Choose the model from the classify step"/>
            </assert_stderr>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Gives each new sample a class with its probabilities, a value with its prediction interval, or a risk score.

@PIPELINE@

**Inputs**

The model, and a table in any layout that **prepare** reads. It needs each marker, under the same name and in the same
units as in training. Their order and any other features don't matter. A normalised model also needs the
full profile, or a column ``total`` or ``size_factor``; a model of log-ratios needs only its markers.

**Outputs**

- ``predicted``: the class or the value. It is empty for a sample that can't be predicted. A value has its
  prediction interval in ``low`` and ``high``. Survival has ``risk_score``, ``risk_group`` and ``survival_at_<time>`` instead.
- ``p_<class>``: the probability of that class, at the prevalence set in **classify**. A class is predicted from its
  ``cutoff_<class>`` on, which is under one half for a rare class.
- ``flag``: markers that are missing in this sample, or far outside the range seen in training. Trust such a row less.
  It also tells if the sample was in the training set.

**Shift of the markers** says how far each lies from the training cohort, in standard deviations within a class.

With a known outcome you also get the performance, with 95 % intervals, and a **validation report** for the independent
cohort. Samples of the training set are left out of these.
    ]]></help>
    <expand macro="citations"/>
</tool>
