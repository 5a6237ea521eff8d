<macros>
    <!-- Inputs and outputs. Several outputs share a datatype, so each records its role, and an input lists only the
         datasets that fit it. Galaxy's filters can list values but not exclude them, which takes two records:
         - The database key, for the steps' inputs. It is the one record that every datatype keeps in a copied history.
         - The metadata `aimarkerfinder`, for the user's files, which may have any database key. Other tools' outputs
           don't inherit it. -->
    <token name="@FORMATS@">tabular,csv,tsv,txt,xlsx,xls,excel.xls,tabular.gz,gz,zip,parquet,h5ad,biom1,biom2,qza</token>

    <xml name="role_filter" tokens="role">
        <options options_filter_attribute="dbkey">
            <filter type="add_value" value="?"/>
            <filter type="add_value" value="aimarkerfinder_@ROLE@"/>
            <yield/>
        </options>
    </xml>

    <xml name="input" tokens="name,format,label,help" token_optional="false">
        <param name="@NAME@" type="data" format="@FORMAT@" optional="@OPTIONAL@" label="@LABEL@" help="@HELP@">
            <expand macro="role_filter" role="@NAME@"><yield/></expand>
        </param>
    </xml>

    <xml name="user_file" tokens="name,label,help" token_format="@FORMATS@" token_optional="false" token_multiple="false">
        <param name="@NAME@" type="data" format="@FORMAT@" optional="@OPTIONAL@" multiple="@MULTIPLE@" label="@LABEL@" help="@HELP@">
            <options options_filter_attribute="metadata.aimarkerfinder">
                <filter type="add_value" value="None"/>
                <filter type="add_value" value="['cohort']"/>
            </options>
            <!-- For a workflow's form and a copied history, where that filter does not apply. -->
            <validator type="expression" message="This dataset is a result of AIMarkerFinder. Choose the file that you uploaded."
                >value is None or value.dbkey.partition('aimarkerfinder_')[2] in ('', 'cohort') or 'aimarkerfinder_' not in getattr(value.creating_job, 'tool_id', '')</validator>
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
        <expand macro="input" name="model" format="json" label="Model" help="From AIMarkerFinder, classify or validate.">
            <filter type="add_value" value="aimarkerfinder_validated_model"/>
        </expand>
    </xml>

    <!-- Each tool defines @TABLE_NAME@, the name of the user's table, from the name of its main input. When a tool maps
         over a collection, Galaxy names the output collections from inputs that have no `unsanitized`.
         @JOINED_NAME@ names the list $datasets. -->
    <token name="@UPLOAD_NAME@">${table.unsanitized.name if hasattr($table, 'unsanitized') else $on_string}</token>
    <token name="@JOINED_NAME@">#set $names = [each.unsanitized.name for each in $datasets if hasattr(each, 'unsanitized')]#${'%s and %d more files' % ($names[0], len($names) - 1) if len($names) > 2 else ' and '.join($names) or $on_string}</token>
    <token name="@COHORT_NAME@">${cohort.unsanitized.name.removeprefix('Cohort table of ') if hasattr($cohort, 'unsanitized') else $on_string}</token>
    <token name="@TRAINING_SET_NAME@">${training_set.unsanitized.name.removeprefix('Training set of ') if hasattr($training_set, 'unsanitized') else $on_string}</token>

    <xml name="role_actions" tokens="role">
        <actions>
            <action type="metadata" name="aimarkerfinder" default="@ROLE@"/>
            <action type="metadata" name="dbkey" default="aimarkerfinder_@ROLE@"/>
            <yield/>
        </actions>
    </xml>

    <xml name="output" tokens="name,format,file,label" token_hidden="false">
        <data name="@NAME@" format="@FORMAT@" from_work_dir="@FILE@" hidden="@HIDDEN@" label="@LABEL@ @TABLE_NAME@">
            <yield/>
            <expand macro="role_actions" role="@NAME@"/>
        </data>
    </xml>

    <!-- `columns` has the leading columns, which do not depend on the study. -->
    <xml name="table_output" tokens="name,file,label,columns">
        <data name="@NAME@" format="tabular" from_work_dir="@FILE@" label="@LABEL@ @TABLE_NAME@">
            <yield/>
            <expand macro="role_actions" role="@NAME@">
                <action type="metadata" name="column_names" default="@COLUMNS@"/>
            </expand>
        </data>
    </xml>

    <xml name="prepare_outputs">
        <expand macro="table_output" name="cohort" file="cohort.tsv" label="Cohort table of" columns="sample"/>
        <expand macro="output" name="summary" format="txt" file="summary.txt" label="What was read from"/>
        <expand macro="output" name="description" format="json" file="description.json" label="Description of"/>
    </xml>

    <xml name="validation_outputs">
        <expand macro="table_output" name="performance" file="performance.tsv" label="Held-out performance of" columns="model,metric,value,low,high,note"><yield/></expand>
        <expand macro="table_output" name="markers" file="markers.tsv" label="Markers with their evidence of" columns="rank,feature,selected,score"><yield/></expand>
        <expand macro="table_output" name="confusion" file="confusion.tsv" label="Confusion matrix of" columns="model,class,predicted,samples,share,low,high"><yield/></expand>
        <expand macro="table_output" name="sizes" file="sizes.tsv" label="Performance by panel size of" columns="ranking,size,metric,value,low,high"><yield/></expand>
        <expand macro="table_output" name="held_out" file="held_out.tsv" label="Held-out predictions of" columns="sample"><yield/></expand>
        <expand macro="output" name="validation" format="json" file="validation.json" label="Validation of"/>
        <expand macro="output" name="validated_model" format="json" file="model.json" label="Validated model of"><yield/></expand>
    </xml>

    <xml name="report_outputs">
        <expand macro="table_output" name="features" file="results/features.tsv" label="All features of" columns="feature,effect,low,high,p_value,fdr"/>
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
