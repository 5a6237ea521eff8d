<tool id="aimarkerfinder_select" name="AIMarkerFinder 4 select" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>chooses a small panel of markers</description>
    <macros>
        <import>macros.xml</import>
        <token name="@TABLE_NAME@">@TRAINING_SET_NAME@</token>
    </macros>
    <expand macro="common" operation="3936">
        <expand macro="network_requirements"/>
    </expand>
    <command detect_errors="exit_code"><![CDATA[
#set $described = $training_set
@FIND_DESCRIPTION@
@AIMARKERFINDER@ select '$training_set' '$autoencoder' --out panel.json --markers markers.tsv @DESCRIPTION@ @THREADS@
#if $w4m
    --variable-metadata variables.tsv --data-matrix matrix.tsv
#end if
$format_option('--preset', $preset, 'preset')
$format_option('--panel-rule', $panel_rule, 'preset')
$format_option('--panel-size', $panel_size)
$format_option('--device', $advanced.device)
$format_option('--panels', $advanced.panels)
$format_option('--significance', $advanced.significance)
$format_option('--attention-cut', $advanced.attention_cut, 'preset')
$format_option('--rounds', $advanced.rounds)
$format_option('--candidates', $advanced.candidates)
$format_option('--scoring-trees', $advanced.scoring_trees)
$format_option('--least-candidates', $advanced.least_candidates)
$format_option('--least-score', $advanced.least_score)
$format_option('--largest-alpha', $advanced.largest_alpha)
    ]]></command>
    <inputs>
        <expand macro="training_set"/>
        <expand macro="input" name="autoencoder" format="safetensors" label="Autoencoder" help="From AIMarkerFinder train, on this training set."/>
        <expand macro="description"/>
        <param argument="--panel-rule" type="select" label="Panel size rule">
            <option value="preset" selected="true">The method's default</option>
            <option value="auto">By inner cross-validation (robust)</option>
            <option value="knee">Up to the knee of the scores (published)</option>
            <option value="fixed">Exactly the number below</option>
        </param>
        <expand macro="panel_size"/>
        <param name="w4m" type="boolean" label="Also write tables for Workflow4Metabolomics"
               help="Your variableMetadata with the scores added, and your dataMatrix cut to the panel."/>
        <expand macro="later_preset"/>
        <section name="advanced" title="Advanced">
            <expand macro="device"/>
            <param argument="--panels" type="integer" value="1" min="1" max="20" label="Panels to look for"
                   help="Each further panel is chosen without the markers of those before. The model uses the first."/>
            <param argument="--significance" type="float" value="0.05" min="0.001" max="1" label="Significance level of the signal test"
                   help="1 turns the test off, so that even noise can give a panel."/>
            <param argument="--attention-cut" type="select" label="Selection">
                <option value="preset" selected="true">The method's default</option>
                <option value="top">Forward selection, weighted by attention (robust)</option>
                <option value="drop">The paper's rounds, down to the largest drop in attention (published)</option>
            </param>
            <param argument="--rounds" type="integer" optional="true" min="1" max="1000" label="Paper's rounds: maximum number"
                   help="Each trains again without the features kept so far. Empty means 1 (robust) or 2 (published)."/>
            <param argument="--candidates" type="integer" value="30" min="5" max="500" label="Candidates to rank and list"/>
            <param argument="--scoring-trees" type="integer" optional="true" min="10" max="5000" label="Trees in the forest that gives their importance"
                   help="Empty means 200 (robust) or 100 (published)."/>
            <param argument="--least-candidates" type="integer" value="8" min="1" max="500" label="Paper's rounds: minimum number of candidates"/>
            <param argument="--least-score" type="float" value="1" min="0" max="100" label="Paper's rounds: minimum score"/>
            <param argument="--largest-alpha" type="float" value="2" min="1" max="1000" label="Paper's rounds: cap on alpha"
                   help="The power of the accuracy in a score."/>
        </section>
    </inputs>
    <outputs>
        <expand macro="output" name="panel" format="json" file="panel.json" label="Panel of"/>
        <expand macro="table_output" name="markers" file="markers.tsv" label="Markers of" columns="rank,feature,selected,score"/>
        <expand macro="output" name="variable_metadata" format="tabular" file="variables.tsv" label="variableMetadata of">
            <filter>w4m</filter>
        </expand>
        <expand macro="output" name="data_matrix" format="tabular" file="matrix.tsv" label="dataMatrix of">
            <filter>w4m</filter>
        </expand>
    </outputs>
    <tests>
        <!-- The panel starts with the two planted markers. -->
        <test expect_num_outputs="4">
            <param name="training_set" value="small_training.safetensors" ftype="safetensors"/>
            <param name="autoencoder" value="small_autoencoder.safetensors" ftype="safetensors"/>
            <param name="w4m" value="true"/>
            <output name="data_matrix">
                <assert_contents>
                    <has_text text="β-Ala"/>
                    <has_n_lines max="6"/>
                    <has_n_columns n="31"/>
                </assert_contents>
            </output>
            <output name="markers">
                <assert_contents>
                    <has_n_lines n="21"/>
                    <has_text_matching expression="\n[12]\tβ-Ala\tyes\t"/>
                    <has_text_matching expression="\n[12]\t5'-AMP \$x\tyes\t"/>
                    <has_text_matching expression="\n20\tM\d+\tno\t"/>
                </assert_contents>
            </output>
            <output name="panel">
                <assert_contents>
                    <has_json_property_with_value property="p_value" value="0.001"/>
                </assert_contents>
            </output>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

First tests, by shuffling the outcome, whether any feature is associated with it beyond chance. If none is, the panel is
empty: that is a result, and the later tools say so. Otherwise features are added one at a time, each for what it adds
to those before it, weighted by the autoencoders' attention. Inner cross-validation sets the panel's size.

The *published* method instead scores the features with the most attention by a random forest, trains again without them
in a second round, and keeps the features of all rounds up to the knee of their scores.

@PIPELINE@

**Inputs**

The training set, and the autoencoder that was trained on it.

**Outputs**

- **Panel**: for **classify**.
- **Markers**: a row per candidate, best first.

  - ``selected``: ``yes`` for the markers in the panel.
  - ``confirmed``: ``yes`` if the feature is significant alone. The panel's other markers only support the prediction.
  - ``score``: the proportion of the outcome's variance that it adds to those above it; or the paper's score.
  - ``direction``, ``fold_change``, ``difference``: the class with the highest mean against that with the lowest.
  - ``single_auc``: how well the feature alone separates these samples. It is optimistic: **validate** gives the performance.
  - ``p_adjusted``: its p-value, corrected for the number of features.
  - ``stand_ins``: features that correlate with it, and might do as well.
  - ``missing_<class>``: the proportion of that class without a value.
  - ``round``: the round that found it. ``up_to_knee``: whether it comes before the bend in the scores.
  - ``panel``: 1 for the panel; 2 and up for further panels, if you asked for them.
    ]]></help>
    <expand macro="citations"/>
</tool>
