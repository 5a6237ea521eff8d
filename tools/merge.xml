<tool id="aimarkerfinder_merge" name="AIMarkerFinder 6b merge" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>joins the parts of a validation</description>
    <macros>
        <import>macros.xml</import>
        <token name="@TABLE_NAME@">@COHORT_NAME@</token>
    </macros>
    <expand macro="common" operation="3436"/>
    <command detect_errors="exit_code"><![CDATA[
#set $described = $cohort
@FIND_DESCRIPTION@
@AIMARKERFINDER@ merge '$cohort' '$model'
#for $part in $parts
    '$part'
#end for
--out validation.json @TABLES@ @DESCRIPTION@
@ATTACH_VALIDATION@
    ]]></command>
    <inputs>
        <expand macro="cohort"/>
        <expand macro="model"/>
        <param name="parts" type="data" format="json" multiple="true" label="All parts of the validation" help="From AIMarkerFinder validate.">
            <expand macro="role_filter" role="validation"/>
        </param>
        <expand macro="description"/>
    </inputs>
    <outputs>
        <expand macro="validation_outputs"/>
    </outputs>
    <tests>
        <!-- The parts may come in any order. -->
        <test expect_num_outputs="7">
            <param name="cohort" value="small.tsv" ftype="tabular"/>
            <param name="model" value="small_model.json" ftype="json"/>
            <param name="parts" value="small_part_2.json,small_part_1.json" ftype="json"/>
            <output name="validation" file="small_validation.json"/>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Joins the jobs of a validation that **split** divided. The outputs are those of **validate**, and equal what one job
would give. A missing part stops the job.
    ]]></help>
    <expand macro="citations"/>
</tool>
