<macros>
    <!-- Command fragments. Names may hold any character, so text is not sanitised and every use goes through quote(). -->
    <token name="@AIMARKERFINDER@"><![CDATA[
#from shlex import quote
PYTHONPATH='$__tool_directory__' PYTHONUTF8=1 python -m aimarkerfinder]]></token>
    <token name="@THREADS@">--threads "\${GALAXY_SLOTS:-1}"</token>
    <token name="@TABLES@">--performance performance.tsv --markers markers.tsv --held-out held_out.tsv --confusion confusion.tsv --sizes sizes.tsv</token>

    <!-- Pass each parameter in $fields (parameters, sections and conditionals) that has an `argument`, once per line of
         its value. Empty fields, and the choices that leave a value to the preset or the reader, are not passed. -->
    <token name="@OPTIONS@"><![CDATA[
#while $fields
    #set $field = $fields.pop(0)
    #if isinstance($field, dict)
        #silent $fields.extend($field.values())
    #else
        #set $parameter = getattr($field, '__dict__', {}).get('input')
        #if $parameter is None or not $parameter.argument or $field.value is None
            #continue
        #elif $parameter.type == 'boolean'
            $field
        #elif $parameter.type != 'select' or str($field) not in ('preset', 'auto' if $parameter.name in ('samples_in', 'decimal', 'zeros', 'rank') else '')
            #for $line in filter(str.strip, str($field).splitlines())
                $parameter.argument=${quote($line.strip())}
            #end for
        #end if
    #end if
#end while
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
    <token name="@SHEETS@"><![CDATA[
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

    <!-- The command of prepare, for the tables in $table_datasets. -->
    <token name="@PREPARE@"><![CDATA[
#set $files = {'table': $table_datasets, 'samples': [$samples], 'annotations': [$more.annotations]}
@LINK_FILES@
@AIMARKERFINDER@ prepare $paths['table'] --out cohort.tsv --summary summary.txt --description description.json
@SHEETS@
#set $fields = [$outcome, $subject_column, $design, $quality, $more, $layout]
#if $outcome.outcome_type == 'classes'
    #silent $fields.append($class_column)
    #if $class_pick
        --class-column=c$class_pick
    #end if
#end if
#if $subject_pick
    --subject-column=c$subject_pick
#end if
@OPTIONS@
#set $described = $cohort
@ATTACH_DESCRIPTION@
    ]]></token>
</macros>
