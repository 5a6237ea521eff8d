<macros>
    <!-- Command fragments. format_option() passes a field once per line of its value, and not at all if the value is empty or
         `omitted_value`. A sanitizer can't allow all of Unicode, which names need, so values go through shlex.quote(). -->
    <token name="@AIMARKERFINDER@"><![CDATA[
#from shlex import quote
#def format_option($flag, $field, $omitted_value='')
    #for $line in str($field).splitlines()
        #if $line.strip() not in ('', $omitted_value)
            $flag=${quote($line.strip())}
        #end if
    #end for
#end def
PYTHONPATH='$__tool_directory__:$__tool_directory__/wheels/pykan.whl:$__tool_directory__/wheels/boruta.whl'
PYTHONUTF8=1 python -m aimarkerfinder]]></token>
    <token name="@THREADS@">--threads "\${GALAXY_SLOTS:-1}"</token>
    <token name="@TABLES@">--performance performance.tsv --markers markers.tsv --held-out held_out.tsv --confusion confusion.tsv --sizes sizes.tsv</token>

    <token name="@LAYOUT_OPTIONS@"><![CDATA[
$format_option('--samples-in', $layout.samples_in, 'auto')
$format_option('--sample-column', $layout.sample_column)
$format_option('--feature-column', $layout.feature_column)
$format_option('--worksheet', $layout.worksheet)
$format_option('--samples-worksheet', $layout.samples_worksheet)
$format_option('--decimal', $layout.decimal, 'auto')
$format_option('--zeros', $layout.zeros, 'auto')
$format_option('--missing-values', $layout.missing_values)
$format_option('--date-order', $layout.date_order, 'auto')
    ]]></token>
    <token name="@READING_OPTIONS@"><![CDATA[
#if $outcome.outcome_type == 'continuous'
    $format_option('--outcome-column', $outcome.outcome_column)
#elif $outcome.outcome_type == 'survival'
    $format_option('--time-column', $outcome.time_column)
    $format_option('--event-column', $outcome.event_column)
    $format_option('--event-value', $outcome.event_value)
    $format_option('--start-column', $outcome.start_column)
    $format_option('--time-unit', $outcome.time_unit, 'auto')
#end if
$format_option('--subject-column', $subject_column)
$format_option('--batch-column', $design.batch_column)
$format_option('--order-column', $design.order_column)
$format_option('--covariates', $design.covariates)
$format_option('--include', $design.include)
$format_option('--qc-variation', $quality.qc_variation)
$format_option('--blank-ratio', $quality.blank_ratio)
$format_option('--exclude', $more.exclude)
$format_option('--keep', $more.keep)
$more.drop_unmatched
$format_option('--rank', $more.rank, 'auto')
@LAYOUT_OPTIONS@
    ]]></token>

    <!-- Link the datasets in $files (role: datasets) under their names, which name samples and layers, and set
         $paths (role: quoted paths). Galaxy masks the non-ASCII letters of a dataset's `name`. -->
    <token name="@LINK_FILES@"><![CDATA[
#from shlex import quote
#set $paths = {}
#for $role, $datasets in $files.items()
    #set $paths[$role] = ''
    #for $index, $dataset in enumerate(filter(None, $datasets))
        #set $file_name = str($dataset.element_identifier)
        #if $file_name == str($dataset.name)
            #set $file_name = $dataset.unsanitized.name
        #end if
        #set $file_name = $file_name.replace('/', '_').encode()[:255].decode(errors='ignore').strip('. ') or $role
        #set $path = quote('%s/%d/%s' % ($role, $index, $file_name))
        #set $paths[$role] += ' ' + $path
        mkdir -p $role/$index && ln -s '$dataset' $path &&
    #end for
#end for
    ]]></token>
    <!-- A form proposes the newest upload as the table, which may be the sheet. -->
    <token name="@SHEETS@"><![CDATA[
--allow-swap
#for $role in ('samples', 'annotations')
    #if $paths.get($role)
        --$role $paths[$role]
    #end if
#end for
    ]]></token>

    <!-- Galaxy proposes no dataset for an optional input, so the description also travels as an extra file of the
         cohort table and the training set. $described is the input that may carry it. -->
    <token name="@FIND_DESCRIPTION@"><![CDATA[
#set $description_path = $description or $described.extra_files_path + '/description.json'
if [ -f '$description_path' ]; then cp '$description_path' description.json; fi &&
    ]]></token>
    <token name="@DESCRIPTION@">\$([ -f description.json ] &amp;&amp; echo --description description.json)</token>
    <token name="@ATTACH_DESCRIPTION@"><![CDATA[
&& if [ -f description.json ]; then mkdir -p '$described.extra_files_path' && cp description.json '$described.extra_files_path'; fi
    ]]></token>

    <!-- In the same way, validate and merge copy the model with the validation as its extra file, for report. -->
    <token name="@ATTACH_VALIDATION@"><![CDATA[
&& cp '$model' model.json && mkdir -p '$validated_model.extra_files_path' && cp validation.json '$validated_model.extra_files_path'
    ]]></token>

    <!-- The command of prepare, for the tables in $table_datasets. -->
    <token name="@PREPARE@"><![CDATA[
#set $files = {'table': $table_datasets, 'samples': [$samples], 'annotations': [$more.annotations]}
@LINK_FILES@
@AIMARKERFINDER@ prepare $paths['table'] --out cohort.tsv --summary summary.txt --description description.json
@SHEETS@
@READING_OPTIONS@
$format_option('--classes', $more.classes)
$format_option('--class-column', $class_column)
#if $class_pick
    --class-column=c$class_pick
#end if
#if $subject_pick
    --subject-column=c$subject_pick
#end if
#set $described = $cohort
    ]]></token>
</macros>
