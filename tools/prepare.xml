<tool id="aimarkerfinder_prepare" name="AIMarkerFinder 1 prepare" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>reads your table and checks it</description>
    <macros>
        <import>macros.xml</import>
        <token name="@TABLE_NAME@">@UPLOAD_NAME@</token>
    </macros>
    <expand macro="common" operation="2409"/>
    <command detect_errors="exit_code"><![CDATA[
#set $table_datasets = [$table]
@PREPARE@
@ATTACH_DESCRIPTION@
    ]]></command>
    <inputs>
        <expand macro="table"/>
        <expand macro="prepare_fields"/>
    </inputs>
    <outputs>
        <expand macro="prepare_outputs"/>
    </outputs>
    <tests>
        <!-- Semicolons and decimal commas; a heading with a quote in it; lists of names. -->
        <test expect_num_outputs="3">
            <param name="table" value="spreadsheet.csv" ftype="txt"/>
            <param name="class_column" value="Patient's status"/>
            <param name="subject_column" value="Animal"/>
            <section name="more">
                <param name="classes" value="case&#10;control"/>
                <param name="exclude" value="S02&#10;&#10;5'-AMP $x"/>
            </section>
            <output name="cohort">
                <assert_contents>
                    <has_n_lines n="30"/>
                    <has_n_columns n="22"/>
                    <has_text_matching expression="S01\tcontrol\tP0\t7637\.14\t"/>
                </assert_contents>
            </output>
            <output name="summary">
                <assert_contents>
                    <has_line line="Samples: 29 (14 'case', 15 'control')"/>
                    <has_line line="Left out, columns that describe the samples (1): 'Diet'"/>
                </assert_contents>
            </output>
        </test>
        <!-- W4M's three tables; the class is picked from a sheet that Galaxy typed as CSV. -->
        <test expect_num_outputs="3">
            <param name="table" value="w4m_matrix.tsv" ftype="tabular"/>
            <param name="samples" value="w4m_samples.csv" ftype="csv"/>
            <param name="class_pick" value="2"/>
            <section name="design">
                <param name="covariates" value="age, sex"/>
            </section>
            <section name="more">
                <param name="annotations" value="w4m_variables.tsv" ftype="tabular"/>
            </section>
            <output name="cohort">
                <assert_contents>
                    <has_text_matching expression="^sample\tclass\tbatch\tcovariate:age\tcovariate:sex\tM001\t"/>
                    <has_text_matching expression="\nS01\tcontrol\tday 1\t40\tf\t7637\.14\t"/>
                </assert_contents>
            </output>
        </test>
        <!-- Survival from dates; a code for missing values; the run order. S02 has 2 February 2020 to 4 February 2021. -->
        <test expect_num_outputs="3">
            <param name="table" value="w4m_matrix.tsv" ftype="tabular"/>
            <param name="samples" value="clinic.tsv" ftype="tabular"/>
            <conditional name="outcome">
                <param name="outcome_type" value="survival"/>
                <param name="time_column" value="Last seen"/>
                <param name="event_column" value="Died"/>
                <param name="start_column" value="Enrolled"/>
            </conditional>
            <section name="design">
                <param name="order_column" value="Slot"/>
                <param name="covariates" value="age"/>
            </section>
            <section name="layout">
                <param name="missing_values" value="-999"/>
                <param name="date_order" value="day-first"/>
            </section>
            <output name="cohort">
                <assert_contents>
                    <has_text_matching expression="^sample\ttime\tevent\trun_order\tcovariate:age\t"/>
                    <has_text_matching expression="\nS02\t368(\.0)?\t1\t8(\.0)?\t47"/>
                    <not_has_text text="-999"/>
                </assert_contents>
            </output>
        </test>
        <!-- The time unit goes to the later steps. -->
        <test expect_num_outputs="3">
            <param name="table" value="survival.tsv" ftype="tabular"/>
            <conditional name="outcome">
                <param name="outcome_type" value="survival"/>
                <param name="time_column" value="time"/>
                <param name="event_column" value="event"/>
                <param name="time_unit" value="weeks"/>
            </conditional>
            <output name="description">
                <assert_contents>
                    <has_json_property_with_text property="time_unit" text="weeks"/>
                </assert_contents>
            </output>
        </test>
        <!-- A workbook. -->
        <test expect_num_outputs="3">
            <param name="table" value="small.xlsx" ftype="xlsx"/>
            <output name="summary">
                <assert_contents>
                    <has_line line="Samples: 30 (15 'case', 15 'control')"/>
                </assert_contents>
            </output>
        </test>
        <!-- An ambiguous table stops with its cause. -->
        <test expect_failure="true" expect_exit_code="2">
            <param name="table" value="spreadsheet.csv" ftype="txt"/>
            <assert_stderr>
                <has_text text='Check "Class column"'/>
            </assert_stderr>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Reads your table and writes it as the *cohort table* that the other tools take. No value is changed.

@PIPELINE@

**Input**

@INPUT_HELP@

For several tables or a collection, use **AIMarkerFinder prepare collection**.

**Outputs**

- **Cohort table**: ``sample``, the outcome, any subject, batch and covariates, then the features.
- **Description**: the features' annotations and the kind of data, for the later tools.
- **What was read**: the samples, the missing values, and everything left out, with the reason. Check it.
    ]]></help>
    <expand macro="citations"/>
</tool>
