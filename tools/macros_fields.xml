<macros>
    <!-- Form fields that several tools share. cli/field_labels.py has the labels that error messages name. -->
    <xml name="text" tokens="argument,label" token_help="" token_area="false" token_optional="true">
        <param argument="@ARGUMENT@" type="text" optional="@OPTIONAL@" area="@AREA@" label="@LABEL@" help="@HELP@">
            <sanitizer sanitize="false"/>
            <validator type="regex" negate="true" message="Remove the control characters from this text.">(?s).*[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]</validator>
            <validator type="length" max="100000" message="This text is too long for a name or a list of names."/>
            <yield/>
        </param>
    </xml>

    <xml name="required_text" tokens="argument,label,help">
        <expand macro="text" argument="@ARGUMENT@" optional="false" label="@LABEL@" help="@HELP@">
            <validator type="empty_field" message="Type the heading of this column."/>
        </expand>
    </xml>

    <xml name="class_column">
        <expand macro="text" argument="--class-column" label="Class column"
                help="The heading of the groups to tell apart, such as case and control. Leave it empty if that is 'class', or if only one column could be it."/>
    </xml>

    <xml name="subject_column">
        <expand macro="text" argument="--subject-column" label="Subject column"
                help="Its heading, if one patient, animal or culture gave several samples. Empty looks for it; 'none' says that all samples are independent; 'detected' accepts the groups that a job asked about."/>
    </xml>

    <xml name="classes">
        <expand macro="text" argument="--classes" area="true" label="Classes to compare"
                help="With commas between them. Empty means all but QC, blank and pool samples."/>
    </xml>

    <xml name="positive_class">
        <expand macro="text" argument="--positive-class" label="Class to detect"
                help="Of two classes, the one that a high score means. Empty takes the class that is not named like a control."/>
    </xml>

    <xml name="event_value">
        <expand macro="text" argument="--event-value" label="Value that means an event"
                help="Needed only for an ambiguous coding, such as 1 and 2."/>
    </xml>

    <xml name="time_fields">
        <expand macro="text" argument="--start-column" label="Start date column"
                help="If the time column holds dates: the heading of the date that the time is counted from."/>
        <param argument="--time-unit" type="select" label="Time unit">
            <option value="auto" selected="true">As the heading says</option>
            <option value="days">Days</option>
            <option value="weeks">Weeks</option>
            <option value="months">Months</option>
            <option value="years">Years</option>
            <yield/>
        </param>
    </xml>

    <xml name="outcome">
        <conditional name="outcome">
            <param name="outcome_type" type="select" label="Outcome">
                <option value="classes" selected="true">Classes, such as case and control</option>
                <option value="continuous">A continuous value, such as a score</option>
                <option value="survival">Time to an event, such as survival</option>
            </param>
            <when value="classes"><yield name="classes"/></when>
            <when value="continuous">
                <expand macro="required_text" argument="--outcome-column" label="Outcome column" help="The heading of the value to predict."/>
            </when>
            <when value="survival">
                <expand macro="required_text" argument="--time-column" label="Time column"
                        help="The heading of the time to the event or to the last follow-up."/>
                <expand macro="required_text" argument="--event-column" label="Event column"
                        help="The heading of the column that says whether the event occurred: 1 or 0, Dead or Alive, TRUE or FALSE."/>
                <expand macro="event_value"/>
                <expand macro="time_fields"/>
                <yield name="survival"/>
            </when>
        </conditional>
    </xml>

    <xml name="batch_fields">
        <expand macro="text" argument="--batch-column" label="Batch column"
                help="The heading of the runs, plates or sites. Empty looks for it; 'none' says that there are no batches."/>
        <expand macro="text" argument="--order-column" label="Run order column"
                help="The heading of the injection or run order, to adjust for drift. Empty looks for it; 'none' makes no adjustment."/>
    </xml>

    <xml name="design">
        <section name="design" title="Batches and covariates">
            <expand macro="batch_fields"/>
            <expand macro="text" argument="--covariates" label="Covariates"
                    help="Their headings, with commas between them, such as: age, sex. Markers are then chosen for what they add beyond these."/>
            <yield/>
        </section>
    </xml>

    <xml name="filters" tokens="title">
        <section name="quality" title="Filter by QC and blank samples">
            <param argument="--qc-variation" type="float" optional="true" min="0.1" label="Maximum CV in the QC samples (%)"
                   help="30 is usual. Empty means no filter."/>
            <param argument="--blank-ratio" type="float" optional="true" min="0.1" label="Minimum ratio to the blanks"
                   help="Of a feature's mean in the samples to that in the blanks. 3 is usual. Empty means no filter."/>
        </section>
        <section name="more" title="@TITLE@">
            <yield/>
            <expand macro="text" argument="--exclude" area="true" label="Leave out" help="Samples, features or columns, with commas between them."/>
            <expand macro="text" argument="--keep" area="true" label="Keep" help="Samples or features that would be left out, with commas between them."/>
            <param argument="--drop-unmatched" type="boolean" truevalue="--drop-unmatched" falsevalue=""
                   label="Leave out unmatched samples" help="Otherwise a sample that the sheet lacks stops the job."/>
            <expand macro="user_file" name="annotations" optional="true" label="Feature annotations"
                    help="A row per feature, such as W4M's variableMetadata. Its columns are shown beside the markers."/>
            <param argument="--rank" type="select" label="Taxonomic rank" help="Of a MetaPhlAn table.">
                <option value="auto" selected="true">Species, or the lowest above it</option>
                <option value="phylum">Phylum</option>
                <option value="class">Class</option>
                <option value="order">Order</option>
                <option value="family">Family</option>
                <option value="genus">Genus</option>
                <option value="strain">Strain</option>
            </param>
        </section>
    </xml>

    <xml name="layer_names">
        <expand macro="text" argument="--layer-names" label="Layer names"
                help="For omics layers: a name per table, with commas between them. Empty takes the datasets' names."/>
    </xml>

    <xml name="layout">
        <section name="layout" title="If the table is not read as it should be">
            <param argument="--samples-in" type="select" label="Samples are in">
                <option value="auto" selected="true">Detect it</option>
                <option value="rows">Rows</option>
                <option value="columns">Columns</option>
            </param>
            <expand macro="text" argument="--sample-column" label="Sample name column"/>
            <expand macro="text" argument="--feature-column" label="Feature name column"/>
            <expand macro="text" argument="--worksheet" label="Worksheet with the measurements"/>
            <expand macro="text" argument="--samples-worksheet" label="Worksheet with the samples"/>
            <param argument="--decimal" type="select" label="Decimal mark">
                <option value="auto" selected="true">Detect it</option>
                <option value="point">Point (1.5)</option>
                <option value="comma">Comma (1,5)</option>
            </param>
            <param argument="--zeros" type="select" label="A zero means">
                <option value="auto" selected="true">What it means in the program that wrote the table</option>
                <option value="measured">A measured value</option>
                <option value="missing">A missing value</option>
            </param>
            <expand macro="text" argument="--missing-values" label="Codes for missing values"
                    help="In the outcome and the covariates, such as -999, with commas between them. 'none' says that such numbers are real values."/>
            <param argument="--date-order" type="select" label="Dates are written">
                <option value="auto" selected="true">Detect it</option>
                <option value="day-first">Day first (31/12/2024)</option>
                <option value="month-first">Month first (12/31/2024)</option>
            </param>
            <yield/>
        </section>
    </xml>

    <xml name="prepare_fields">
        <expand macro="samples"/>
        <expand macro="outcome"/>
        <expand macro="class_column"/>
        <param name="class_pick" type="data_column" data_ref="samples" use_header_names="true" optional="true"
               label="Or pick the class column from the sheet"/>
        <expand macro="subject_column"/>
        <param name="subject_pick" type="data_column" data_ref="samples" use_header_names="true" optional="true"
               label="Or pick the subject column from the sheet"/>
        <expand macro="design">
            <expand macro="text" argument="--include" label="Always include"
                    help="Columns, such as age, to keep for the field of this name in AIMarkerFinder augment."/>
        </expand>
        <expand macro="filters" title="Choose classes, samples and features">
            <expand macro="classes"/>
        </expand>
        <expand macro="layout"><yield/></expand>
    </xml>

    <xml name="presets">
        <option value="robust">Robust: fast and stable, for tables of any width</option>
        <option value="published">Published: the paper's method, for classes; slow without a GPU</option>
    </xml>

    <xml name="later_preset">
        <param argument="--preset" type="select" label="Method">
            <option value="preset" selected="true">As in the step before</option>
            <expand macro="presets"/>
        </param>
    </xml>

    <xml name="normalise">
        <param argument="--normalise" type="select" label="Normalisation" help="Corrects each sample for its sequencing depth or dilution.">
            <option value="preset" selected="true">The method's default</option>
            <option value="auto">Decide from the data (robust)</option>
            <option value="none">None (published)</option>
            <option value="total">By the sample's total</option>
            <option value="clr">Centred log-ratio, for compositions such as microbiomes</option>
            <option value="pqn">Probabilistic quotient, for metabolomics such as urine</option>
            <option value="ratios">Log-ratios among the markers, for a targeted assay</option>
        </param>
    </xml>

    <xml name="log">
        <param argument="--log" type="select" label="Take logarithms" help="Raw intensities and concentrations need them; logged or scaled values don't.">
            <option value="preset" selected="true">The method's default</option>
            <option value="auto">Decide from the values (robust)</option>
            <option value="yes">Yes</option>
            <option value="no">No (published)</option>
        </param>
    </xml>

    <xml name="fill">
        <param argument="--fill" type="select" label="A missing value means">
            <option value="auto" selected="true">Decide for each feature</option>
            <option value="low">Below detection: use a low value</option>
            <option value="median">Not measured: use the median</option>
        </param>
    </xml>

    <xml name="kind">
        <param argument="--kind" type="select" label="Kind of data">
            <option value="auto" selected="true">Detect it from the layout or the values</option>
            <option value="counts">Sequencing counts</option>
            <option value="proportions">Proportions</option>
            <option value="other">Intensities or other measurements</option>
        </param>
    </xml>

    <xml name="seed">
        <param argument="--seed" type="integer" value="0" min="0" max="2147483647" label="Random seed"
               help="The same table and seed give the same result."/>
    </xml>

    <xml name="panel_size">
        <param argument="--panel-size" type="integer" optional="true" min="1" max="100" label="Maximum panel size"
               help="The panel is smaller if the evidence supports fewer. Empty means 10 (robust) or 100 (published)."/>
    </xml>

    <xml name="include">
        <expand macro="text" argument="--include" label="Always include"
                help="Features, or columns such as age or grade, that are always in the model, with commas between them. The other markers are chosen for what they add."/>
    </xml>

    <xml name="prevalence">
        <param argument="--prevalence" type="float" value="0" min="0" max="0.999" label="Prevalence"
               help="Of the class to detect, where the model will be used, such as 0.05. The probabilities and predictive values then hold there. 0 means as in this cohort."/>
    </xml>

    <xml name="cutoff">
        <conditional name="cutoff">
            <param name="target" type="select" label="Choose the cut-off for" help="Of two classes. It is chosen by inner cross-validation.">
                <option value="none" selected="true">No target</option>
                <option value="specificity">A target specificity</option>
                <option value="sensitivity">A target sensitivity</option>
            </param>
            <when value="none"/>
            <when value="specificity">
                <param argument="--target-specificity" type="float" value="0.9" min="0" max="0.999" label="Target specificity"/>
            </when>
            <when value="sensitivity">
                <param argument="--target-sensitivity" type="float" value="0.9" min="0" max="0.999" label="Target sensitivity"/>
            </when>
        </conditional>
    </xml>

    <xml name="horizon">
        <param argument="--horizon" type="float" value="0" min="0" max="1000000000" label="Horizon"
               help="For survival: the time at which probabilities are given, in the unit of the time column. 0 takes the median follow-up."/>
    </xml>

    <xml name="hold_out">
        <param argument="--hold-out" type="select" label="Test on">
            <option value="subjects" selected="true">Subjects that are held out at random</option>
            <option value="batches">One whole batch or site at a time</option>
        </param>
    </xml>

    <xml name="baselines">
        <param argument="--baselines" type="select" label="Compare with">
            <option value="preset" selected="true">The method's default</option>
            <option value="usual">Lasso, a forest on all features, and the best single feature (robust)</option>
            <option value="paper">Also the paper's tree, KAN and SVM on all features, and its SVM on the embeddings (published)</option>
            <option value="all">Also RFE, Boruta, and lasso at the panel's size (slow)</option>
            <option value="none">Nothing</option>
        </param>
    </xml>

    <xml name="folds">
        <param argument="--folds" type="integer" value="5" min="3" max="20" label="Folds"
               help="Fewer are used if a class has fewer subjects."/>
        <param argument="--repeats" type="integer" optional="true" min="0" max="100" label="Repeats"
               help="0 means 3, or 1 from 400 subjects on. Empty means 0 (robust) or 1 (published)."/>
        <param argument="--permutations" type="integer" value="0" min="0" max="10000" label="Permutations"
               help="For a permutation test. Each takes about as long as one repeat. A p-value of 0.01 needs 99."/>
        <param argument="--target-precision" type="float" value="0.05" min="0.005" max="0.25" label="Target precision"
               help="For the sample size of the next study: the half-width of its 95 % interval."/>
    </xml>

    <xml name="device">
        <param argument="--device" type="select" label="Device">
            <option value="auto" selected="true">A GPU if the job has one and gains from it</option>
            <option value="cpu">The CPU</option>
            <option value="cuda">A GPU (CUDA); fail without one</option>
        </param>
    </xml>
</macros>
