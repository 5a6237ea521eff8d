<tool id="aimarkerfinder_classify" name="AIMarkerFinder 5 classify" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>fits a formula, a KAN, a forest and a tree to the markers</description>
    <macros>
        <import>macros.xml</import>
        <token name="@TABLE_NAME@">@COHORT_NAME@</token>
    </macros>
    <expand macro="common" operation="2990">
        <expand macro="network_requirements"/>
    </expand>
    <command detect_errors="exit_code"><![CDATA[
#set $described = $cohort
@FIND_DESCRIPTION@
@AIMARKERFINDER@ classify '$cohort' --out model.json --formula formula.txt --rules rules.txt @DESCRIPTION@ @THREADS@
#if $markers.source == 'panel'
    --panel '$markers.panel'
#else
    --feature-list '$markers.feature_list'
    $format_option('--log', $markers.log, 'preset')
    $format_option('--fill', $markers.fill)
    $format_option('--seed', $markers.seed)
#end if
$format_option('--preset', $preset, 'preset')
$format_option('--positive-class', $positive_class)
$format_option('--prevalence', $prevalence)
$format_option('--threshold', $threshold)
#if $cutoff.target == 'specificity'
    $format_option('--target-specificity', $cutoff.target_specificity)
#elif $cutoff.target == 'sensitivity'
    $format_option('--target-sensitivity', $cutoff.target_sensitivity)
#end if
$format_option('--horizon', $survival.horizon)
$format_option('--device', $advanced.device)
$format_option('--tuning', $advanced.tuning, 'preset')
$format_option('--forest-trees', $advanced.forest_trees)
$format_option('--tree-depth', $advanced.tree_depth)
$format_option('--grid-forest-depth', $advanced.grid_forest_depth)
$format_option('--grid-tree-split', $advanced.grid_tree_split)
$format_option('--grid-tree-leaves', $advanced.grid_tree_leaves)
$format_option('--grid-tree-seeds', $advanced.grid_tree_seeds)
$format_option('--kan-optimiser', $advanced.kan_optimiser, 'preset')
$format_option('--kan-restarts', $advanced.kan_restarts)
$format_option('--kan-steps', $advanced.kan_steps)
$format_option('--kan-intervals', $advanced.kan_intervals)
$format_option('--kan-degree', $advanced.kan_degree)
$format_option('--kan-reach', $advanced.kan_reach)
$format_option('--kan-base-mean', $advanced.kan_base_mean)
$format_option('--kan-base-spread', $advanced.kan_base_spread)
$format_option('--kan-noise', $advanced.kan_noise)
$format_option('--kan-roughness', $advanced.kan_roughness)
$format_option('--kan-sparsity', $advanced.kan_sparsity)
    ]]></command>
    <inputs>
        <expand macro="cohort"/>
        <conditional name="markers">
            <param name="source" type="select" label="Markers">
                <option value="panel" selected="true">The panel that AIMarkerFinder selected</option>
                <option value="list">My own list of features</option>
            </param>
            <when value="panel">
                <expand macro="input" name="panel" format="json" label="Panel" help="From AIMarkerFinder select, on this cohort."/>
            </when>
            <when value="list">
                <expand macro="user_file" name="feature_list" format="txt" label="List of features" help="One name on each line; at most 100."/>
                <expand macro="log"/>
                <expand macro="fill"/>
                <expand macro="seed"/>
            </when>
        </conditional>
        <expand macro="description"/>
        <expand macro="positive_class"/>
        <expand macro="prevalence"/>
        <param argument="--threshold" type="float" value="0" min="0" max="0.999" label="Threshold"
               help="The probability from which the class to detect is called. 0 weighs the errors in all classes equally, however rare a class is."/>
        <expand macro="cutoff"/>
        <section name="survival" title="Survival">
            <expand macro="horizon"/>
        </section>
        <expand macro="later_preset"/>
        <section name="advanced" title="Advanced">
            <expand macro="device"/>
            <param argument="--tuning" type="select" label="Limits of the forest and the tree">
                <option value="preset" selected="true">The method's default</option>
                <option value="none">As given below (robust)</option>
                <option value="grid">Searched on the paper's grids (published)</option>
            </param>
            <param argument="--forest-trees" type="integer" optional="true" min="10" max="5000" label="Trees in the forest"
                   help="On the grid, the most. Empty means 200 (robust) or 190 (published)."/>
            <param argument="--tree-depth" type="integer" optional="true" min="1" max="50" label="Maximum depth of the tree"
                   help="Empty means 3 (robust) or 20 (published)."/>
            <param argument="--grid-forest-depth" type="integer" value="13" min="3" max="51" label="Grid: the forest's largest depth"/>
            <param argument="--grid-tree-split" type="integer" value="10" min="2" max="50" label="Grid: the tree's largest limit on samples in a split"/>
            <param argument="--grid-tree-leaves" type="integer" value="25" min="3" max="100" label="Grid: the tree's most leaves"/>
            <param argument="--grid-tree-seeds" type="integer" value="10" min="1" max="100" label="Grid: seeds of the tree"/>
            <param argument="--kan-optimiser" type="select" label="KAN: optimiser">
                <option value="preset" selected="true">The method's default</option>
                <option value="adam">Adam (robust)</option>
                <option value="lbfgs">LBFGS (published)</option>
            </param>
            <param argument="--kan-restarts" type="integer" optional="true" min="1" max="1000" label="KAN: seeds to try"
                   help="The best is kept. Empty means 8 (robust) or 100 (published)."/>
            <param argument="--kan-steps" type="integer" optional="true" min="1" max="10000" label="KAN: training steps"
                   help="Empty means 40 (robust) or 20 (published)."/>
            <param argument="--kan-intervals" type="integer" value="5" min="1" max="50" label="KAN: intervals of the splines"/>
            <param argument="--kan-degree" type="integer" value="3" min="1" max="5" label="KAN: degree of the splines"/>
            <param argument="--kan-reach" type="float" optional="true" min="0.1" max="100" label="KAN: reach of the splines' grid"
                   help="Empty means 3 (robust) or 1 (published)."/>
            <param argument="--kan-base-mean" type="float" optional="true" min="-10" max="10" label="KAN: mean of the first base weights"
                   help="Empty means 0 (robust) or 1 (published)."/>
            <param argument="--kan-base-spread" type="float" optional="true" min="0" max="10" label="KAN: spread of the first base weights"
                   help="Empty means 0.5 (robust) or 2 (published)."/>
            <param argument="--kan-noise" type="float" value="0.3" min="0" max="10" label="KAN: noise in the first splines"/>
            <param argument="--kan-roughness" type="float" optional="true" min="0" max="10" label="KAN: penalty on curvature"
                   help="Empty means 0.02 (robust) or 0 (published)."/>
            <param argument="--kan-sparsity" type="float" optional="true" min="0" max="10" label="KAN: sparsity penalty"
                   help="Markers whose functions it shrinks to nothing are pruned. Empty means 0 (robust) or 0.01 (published)."/>
        </section>
    </inputs>
    <outputs>
        <expand macro="output" name="model" format="json" file="model.json" label="Model of"/>
        <expand macro="output" name="formula" format="txt" file="formula.txt" label="Formula of"/>
        <expand macro="output" name="rules" format="txt" file="rules.txt" label="Tree rules of"/>
    </outputs>
    <tests>
        <!-- From a panel. -->
        <test expect_num_outputs="3">
            <param name="cohort" value="small.tsv" ftype="tabular"/>
            <conditional name="markers">
                <param name="source" value="panel"/>
                <param name="panel" value="small_panel.json" ftype="json"/>
            </conditional>
            <output name="formula">
                <assert_contents>
                    <has_line_matching expression='x[12] = "β-Ala", or 130 if missing'/>
                    <has_line_matching expression='score\("case"\) = \S+ [+-] \S+\*z1 [+-] \S+\*z2.*'/>
                </assert_contents>
            </output>
            <output name="rules">
                <assert_contents>
                    <has_text_matching expression='IF .* THEN "case"'/>
                </assert_contents>
            </output>
        </test>
        <!-- From the user's own list, with the other class as the positive one. -->
        <test expect_num_outputs="3">
            <param name="cohort" value="small.tsv" ftype="tabular"/>
            <conditional name="markers">
                <param name="source" value="list"/>
                <param name="feature_list" value="small_features.txt" ftype="txt"/>
            </conditional>
            <param name="positive_class" value="control"/>
            <output name="formula">
                <assert_contents>
                    <has_line line='score("case") = 0'/>
                    <has_line_matching expression='score\("control"\) = \S+ \+ \S+\*z1'/>
                </assert_contents>
            </output>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Fits four models to the markers: a Kolmogorov-Arnold network (KAN), which learns a curve for each marker; a short formula;
a random forest; and a decision tree. The formula is a logistic, linear or Cox model, as the outcome requires.

@PIPELINE@

**Inputs**

The cohort table, and the panel or your own list of features.

**Outputs**

- **Model**: all of them, for **predict**. It holds no sample's name or values, only marker names, rounded
  summaries and salted digests. Someone who knows a sample's name can test whether it was in training, and recover its
  coarse position on two combinations of the markers.
- **Formula**: works on raw values, with a calculator. The class with the largest score is predicted. With two classes,
  the score of the class to detect is its log odds::

    x1 = "Citrate", or 2213 if missing
    z1 = (ln(min(max(x1, 42.84), 120000)) - 7.727) / 0.9923
    score("case") = 0.1993 - 0.7015*z1
    score("control") = 0

- **Tree rules**: one line for each leaf of the tree, in the units of your table.
    ]]></help>
    <expand macro="citations_with_kan"/>
</tool>
