<macros>
    <!-- Inputs and outputs. Several outputs share a datatype, so each records its name as `aimarkerfinder` metadata, and
         an input lists only the datasets of its role. Uploads and copies have no such metadata, and are always listed. -->
    <token name="@FORMATS@">tabular,csv,tsv,txt,xlsx,xls,excel.xls,tabular.gz,gz,zip</token>

    <xml name="role_filter" token_role="cohort">
        <options options_filter_attribute="metadata.aimarkerfinder">
            <filter type="add_value" value="None"/>
            <filter type="add_value" value="['@ROLE@']"/>
        </options>
    </xml>

    <xml name="input" tokens="name,format,label,help" token_optional="false">
        <param name="@NAME@" type="data" format="@FORMAT@" optional="@OPTIONAL@" label="@LABEL@" help="@HELP@">
            <expand macro="role_filter" role="@NAME@"/>
        </param>
    </xml>

    <xml name="user_file" tokens="name,label,help" token_optional="false" token_multiple="false">
        <param name="@NAME@" type="data" format="@FORMATS@" optional="@OPTIONAL@" multiple="@MULTIPLE@" label="@LABEL@" help="@HELP@">
            <expand macro="role_filter"/>
            <!-- A workflow's form has no such filter. -->
            <validator type="expression" message="This dataset is a result of AIMarkerFinder. Choose the file that you uploaded."
                >value is None or value.metadata.aimarkerfinder in (None, ['cohort'])</validator>
        </param>
    </xml>

    <xml name="table">
        <expand macro="user_file" name="table" label="Table"
                help="Your measurements, with the samples in rows or in columns, as your software or spreadsheet saved them."/>
    </xml>

    <xml name="tables">
        <expand macro="user_file" name="tables" multiple="true" label="Tables"
                help="Several datasets or a collection: one file per sample, or one table per omics layer. Their names become those of the samples or layers."/>
    </xml>

    <xml name="samples">
        <expand macro="user_file" name="samples" optional="true" label="Sample sheet"
                help="Needed if the table doesn't hold the outcome: a row per sample, with its name and its class or other outcome."/>
    </xml>

    <xml name="description">
        <expand macro="input" name="description" format="json" optional="true" label="Description of the cohort"
                help="From AIMarkerFinder prepare. Needed only if you downloaded the cohort table and uploaded it again."/>
    </xml>

    <xml name="cohort">
        <expand macro="input" name="cohort" format="tabular" label="Cohort table" help="From AIMarkerFinder prepare."/>
    </xml>

    <xml name="training_set">
        <expand macro="input" name="training_set" format="safetensors" label="Training set" help="From AIMarkerFinder augment."/>
    </xml>

    <xml name="model">
        <expand macro="input" name="model" format="json" label="Model" help="From AIMarkerFinder or AIMarkerFinder classify."/>
    </xml>

    <!-- Each tool defines @TABLE_NAME@, the name of the user's table, from the name of its main input. When a tool maps
         over a collection, Galaxy names the output collections from inputs that have no `unsanitized`. -->
    <token name="@UPLOAD_NAME@">${table.unsanitized.name if hasattr($table, 'unsanitized') else $on_string}</token>
    <token name="@COHORT_NAME@">${cohort.unsanitized.name.removeprefix('Cohort table of ') if hasattr($cohort, 'unsanitized') else $on_string}</token>
    <token name="@TRAINING_SET_NAME@">${training_set.unsanitized.name.removeprefix('Training set of ') if hasattr($training_set, 'unsanitized') else $on_string}</token>

    <xml name="output" tokens="name,format,file,label" token_hidden="false">
        <data name="@NAME@" format="@FORMAT@" from_work_dir="@FILE@" hidden="@HIDDEN@" label="@LABEL@ @TABLE_NAME@">
            <yield/>
            <actions>
                <action type="metadata" name="aimarkerfinder" default="@NAME@"/>
            </actions>
        </data>
    </xml>

    <xml name="prepare_outputs">
        <expand macro="output" name="cohort" format="tabular" file="cohort.tsv" label="Cohort table of"/>
        <expand macro="output" name="summary" format="txt" file="summary.txt" label="What was read from"/>
        <expand macro="output" name="description" format="json" file="description.json" label="Description of"/>
    </xml>

    <xml name="validation_outputs">
        <expand macro="output" name="performance" format="tabular" file="performance.tsv" label="Held-out performance of"><yield/></expand>
        <expand macro="output" name="markers" format="tabular" file="markers.tsv" label="Markers with their evidence of"><yield/></expand>
        <expand macro="output" name="confusion" format="tabular" file="confusion.tsv" label="Confusion matrix of"><yield/></expand>
        <expand macro="output" name="sizes" format="tabular" file="sizes.tsv" label="Performance by panel size of"><yield/></expand>
        <expand macro="output" name="held_out" format="tabular" file="held_out.tsv" label="Held-out predictions of"><yield/></expand>
        <expand macro="output" name="validation" format="json" file="validation.json" label="Validation of"/>
    </xml>

    <xml name="report_outputs">
        <expand macro="output" name="workbook" format="xlsx" file="results/results.xlsx" label="Workbook of"/>
        <expand macro="output" name="html" format="html" file="results/report.html" label="Report (HTML) on"/>
        <expand macro="output" name="pdf" format="pdf" file="results/report.pdf" label="Report on"/>
    </xml>

    <xml name="figures_output">
        <collection name="figures" type="list" label="Figures of @TABLE_NAME@">
            <discover_datasets pattern="(?P&lt;designation&gt;.+\.(?P&lt;ext&gt;png|svg))" directory="results/figures"/>
            <yield/>
        </collection>
    </xml>
</macros>
