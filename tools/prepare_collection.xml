<tool id="aimarkerfinder_prepare_collection" name="AIMarkerFinder 1 prepare collection" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>reads one file per sample, or several omics layers</description>
    <macros>
        <import>macros.xml</import>
        <token name="@TABLE_NAME@">#set $datasets = $tables#@JOINED_NAME@</token>
    </macros>
    <expand macro="common" operation="3436"/>
    <command detect_errors="exit_code"><![CDATA[
#set $table_datasets = $tables
@PREPARE@
$format_option('--layer-names', $layout.layer_names)
@ATTACH_DESCRIPTION@
    ]]></command>
    <inputs>
        <expand macro="tables"/>
        <expand macro="prepare_fields">
            <expand macro="layer_names"/>
        </expand>
    </inputs>
    <outputs>
        <expand macro="prepare_outputs"/>
    </outputs>
    <tests>
        <!-- Two layers, named by the user. -->
        <test expect_num_outputs="3">
            <param name="tables" value="w4m_matrix.tsv,proteins.tsv" ftype="tabular"/>
            <param name="samples" value="w4m_samples.csv" ftype="csv"/>
            <param name="class_column" value="status"/>
            <section name="layout">
                <param name="layer_names" value="metabolites, proteins"/>
            </section>
            <output name="cohort">
                <assert_contents>
                    <has_n_lines n="31"/>
                    <has_text text="&#9;metabolites:β-Ala&#9;"/>
                    <has_text text="&#9;proteins:CRP&#9;"/>
                </assert_contents>
            </output>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Reads several tables and writes them as one *cohort table*, as **prepare** does for a single table. Use it for a
collection with one file per sample, as featureCounts, HTSeq, STAR and Salmon write, or for several omics layers.

@PIPELINE@

**Input**

@INPUT_HELP@

**Outputs**

Those of **prepare**. Check **What was read**.
    ]]></help>
    <expand macro="citations"/>
</tool>
