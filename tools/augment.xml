<tool id="aimarkerfinder_augment" name="AIMarkerFinder 2 augment" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>scales the values, balances the classes and adds noise</description>
    <macros>
        <import>macros.xml</import>
        <token name="@TABLE_NAME@">@COHORT_NAME@</token>
    </macros>
    <expand macro="common" operation="3435"/>
    <command detect_errors="exit_code"><![CDATA[
#set $described = $cohort
@FIND_DESCRIPTION@
@AIMARKERFINDER@ augment '$cohort' --out training.safetensors @DESCRIPTION@
#if $write_noisy_rows
    --noisy-rows noisy_rows.tsv
#end if
$format_option('--preset', $preset)
$format_option('--normalise', $normalise, 'preset')
$format_option('--log', $log, 'preset')
$format_option('--fill', $fill)
$format_option('--include', $include)
$format_option('--seed', $seed)
$format_option('--kind', $advanced.kind)
$format_option('--least-detected', $advanced.least_detected)
$format_option('--pairing', $advanced.pairing, 'preset')
$format_option('--scaling', $advanced.scaling, 'preset')
$format_option('--clip', $advanced.clip)
$format_option('--noise', $advanced.noise)
$format_option('--least-rows', $advanced.least_rows)
#set $described = $training_set
@ATTACH_DESCRIPTION@
    ]]></command>
    <inputs>
        <expand macro="cohort"/>
        <expand macro="description"/>
        <param argument="--preset" type="select" label="Method" help="The later tools follow this choice.">
            <expand macro="presets"/>
        </param>
        <expand macro="normalise"/>
        <expand macro="log"/>
        <expand macro="fill"/>
        <expand macro="include"/>
        <expand macro="seed"/>
        <param name="write_noisy_rows" type="boolean" label="Also write the noisy rows as a table" help="For inspection; no later tool needs it."/>
        <section name="advanced" title="Advanced">
            <expand macro="kind"/>
            <param argument="--least-detected" type="float" optional="true" min="0" max="1" label="Minimum detection rate"
                   help="The proportion of samples in which a feature must be detected; never more than half the smallest class. Empty means 0.1 (robust) or 0 (published)."/>
            <param argument="--pairing" type="select" label="Paired samples" help="Where each subject has samples of several classes.">
                <option value="preset" selected="true">The method's default</option>
                <option value="within">Compare within the subject (robust)</option>
                <option value="ignore">Compare across all samples (published)</option>
            </param>
            <param argument="--scaling" type="select" label="Scale each feature to">
                <option value="preset" selected="true">The method's default</option>
                <option value="z">Mean 0 and standard deviation 1 (robust)</option>
                <option value="minmax">The range 0 to 1 (published)</option>
            </param>
            <param argument="--clip" type="float" value="2.5" min="1" max="100" label="Clip"
                   help="Limits each feature to so many standard deviations on either side of its mean."/>
            <param argument="--noise" type="float" optional="true" min="0" max="2" label="Noise"
                   help="As a proportion of each feature's standard deviation within its class. Empty means 0.5 (robust) or 0.25 (published)."/>
            <param argument="--least-rows" type="integer" value="3000" min="0" max="100000" label="Minimum number of noisy rows"
                   help="For the paper's network and its KAN."/>
        </section>
    </inputs>
    <outputs>
        <expand macro="output" name="training_set" format="safetensors" file="training.safetensors" label="Training set of"/>
        <expand macro="table_output" name="noisy_rows" file="noisy_rows.tsv" label="Noisy rows of" columns="copy_of">
            <filter>write_noisy_rows</filter>
        </expand>
    </outputs>
    <tests>
        <!-- Without noise, a row is its sample's z-scores. -->
        <test expect_num_outputs="2">
            <param name="cohort" value="small.tsv" ftype="tabular"/>
            <param name="write_noisy_rows" value="true"/>
            <section name="advanced">
                <param name="noise" value="0"/>
            </section>
            <output name="noisy_rows">
                <assert_contents>
                    <has_n_lines n="31"/>
                    <has_n_columns n="22"/>
                    <has_text_matching expression="S01\tcontrol\t(\S+\t)*1\.306\d*\s"/>
                </assert_contents>
            </output>
            <assert_stdout>
                <has_line line="20 features are logged and scaled."/>
            </assert_stdout>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Makes the training set. Features that never vary or are rarely detected are dropped, samples are normalised where they
need it, missing values are imputed, skewed values are logged, and each feature is scaled. Each omics layer is treated
on its own. Smaller classes are oversampled. During training every row gets fresh noise, which limits overfitting.

@PIPELINE@

**Input**

The cohort table. Each class needs at least 3 subjects.

**Outputs**

- **Training set**: the real rows, their preprocessing and your settings, for **train** and **select**.
- **Noisy rows**, on request: one draw, scaled. ``copy_of`` names the real sample. These are not new samples: never
  test a model on them.
    ]]></help>
    <expand macro="citations"/>
</tool>
