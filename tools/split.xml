<tool id="aimarkerfinder_split" name="AIMarkerFinder 6a split" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>divides a long validation into jobs</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="common" operation="3359"/>
    <command detect_errors="exit_code"><![CDATA[
mkdir parts && for number in \$(seq $count); do echo "\$number/$count" > "parts/part \$number"; done
    ]]></command>
    <inputs>
        <param name="count" type="integer" value="5" min="2" max="1000" label="Number of jobs"
               help="A validation has 15 folds by default, and 5 more for each permutation."/>
    </inputs>
    <outputs>
        <collection name="parts" type="list" label="Parts of a validation">
            <discover_datasets pattern="__designation__" directory="parts" format="txt"/>
        </collection>
    </outputs>
    <tests>
        <test expect_num_outputs="1">
            <param name="count" value="3"/>
            <output_collection name="parts" type="list" count="3">
                <element name="part 2">
                    <assert_contents>
                        <has_line line="2/3"/>
                    </assert_contents>
                </element>
            </output_collection>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Makes a collection with an item per job. Give it to **validate** as *Run only these parts*, and Galaxy runs a job for
each. **merge** then joins them to the same results as one job would give. The workflow *AIMarkerFinder, validation in
parts* does all three.
    ]]></help>
    <expand macro="citations"/>
</tool>
