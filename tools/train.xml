<tool id="aimarkerfinder_train" name="AIMarkerFinder 3 train" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>trains the attention autoencoders</description>
    <macros>
        <import>macros.xml</import>
        <token name="@TABLE_NAME@">@TRAINING_SET_NAME@</token>
    </macros>
    <expand macro="common" operation="3935">
        <expand macro="network_requirements"/>
    </expand>
    <command detect_errors="exit_code"><![CDATA[
@AIMARKERFINDER@ train '$training_set' --out autoencoder.safetensors
--attention attention.tsv --embeddings embeddings.tsv --variance variance.tsv --loss loss.tsv @THREADS@
$format_option('--preset', $preset, 'preset')
$format_option('--device', $advanced.device)
$format_option('--network', $advanced.network, 'preset')
$format_option('--steps', $advanced.steps)
$format_option('--batch-size', $advanced.batch_size)
$format_option('--learning-rate', $advanced.learning_rate)
$format_option('--reconstruction-weight', $advanced.reconstruction_weight)
$format_option('--class-weight', $advanced.class_weight)
$format_option('--screened-features', $advanced.screened_features)
$format_option('--members', $advanced.members)
$format_option('--hidden-width', $advanced.hidden_width)
$format_option('--subject-share', $advanced.subject_share)
$format_option('--weight-penalty', $advanced.weight_penalty)
$format_option('--latent-variance', $advanced.latent_variance)
$format_option('--dropout', $advanced.dropout)
$format_option('--r2-weight', $advanced.r2_weight)
$format_option('--validation-share', $advanced.validation_share)
$format_option('--stop-tolerance', $advanced.stop_tolerance)
$format_option('--stop-patience', $advanced.stop_patience)
$format_option('--precision', $advanced.precision)
    ]]></command>
    <inputs>
        <expand macro="training_set"/>
        <expand macro="later_preset"/>
        <section name="advanced" title="Advanced">
            <expand macro="device"/>
            <param argument="--network" type="select" label="Network">
                <option value="preset" selected="true">The method's default</option>
                <option value="ensemble">Many small autoencoders (robust)</option>
                <option value="full">The paper's one, with full-width layers (published)</option>
            </param>
            <param argument="--steps" type="integer" optional="true" min="1" max="100000" label="Training steps"
                   help="For the paper's network, the most epochs. Empty means 20 (robust) or 10000 (published)."/>
            <param argument="--batch-size" type="integer" optional="true" min="2" max="100000" label="Batch size"
                   help="Empty means 128 (robust) or 2048 (published)."/>
            <param argument="--learning-rate" type="float" optional="true" min="0.00001" max="1" label="Learning rate"
                   help="Empty means 0.1 (robust) or 0.001 (published)."/>
            <param argument="--reconstruction-weight" type="float" optional="true" min="0" max="100" label="Weight of restoring the clean row"
                   help="Empty means 3 (robust) or 1 (published)."/>
            <param argument="--class-weight" type="float" optional="true" min="0" max="100" label="Weight of predicting the outcome"
                   help="Empty means 1 (robust) or 0.3 (published)."/>
            <param argument="--screened-features" type="integer" optional="true" min="100" max="100000" label="Screened features"
                   help="A wider table is cut to this many, by their association with the outcome. Empty means 300 (robust) or 100000 (published)."/>
            <param argument="--members" type="integer" value="32" min="1" max="1024" label="Members"
                   help="The number of small autoencoders."/>
            <param argument="--hidden-width" type="integer" value="2" min="1" max="64" label="Small autoencoders: hidden units of each"/>
            <param argument="--subject-share" type="float" value="0.5" min="0.1" max="1" label="Small autoencoders: proportion of the subjects that each sees"/>
            <param argument="--weight-penalty" type="float" value="0.03" min="0" max="10" label="Small autoencoders: penalty on large weights"/>
            <param argument="--latent-variance" type="float" value="0.99" min="0.1" max="1" label="Paper's network: proportion of the variance that sets the latent size"/>
            <param argument="--dropout" type="float" value="0.2" min="0" max="0.9" label="Paper's network: dropout"/>
            <param argument="--r2-weight" type="float" value="0.1" min="0" max="100" label="Paper's network: weight of 1 - R²"/>
            <param argument="--validation-share" type="float" value="0.3" min="0.05" max="0.9" label="Paper's network: proportion of the noisy rows that picks the best weights"/>
            <param argument="--stop-tolerance" type="float" value="0.005" min="0" max="1" label="Paper's network: stop once the loss moves less than"/>
            <param argument="--stop-patience" type="integer" value="100" min="2" max="100000" label="Paper's network: epochs that the loss must stay within that"/>
            <param argument="--precision" type="select" label="Paper's network: precision">
                <option value="auto" selected="true">Half (bfloat16) where that is faster</option>
                <option value="single">Always single</option>
            </param>
        </section>
    </inputs>
    <outputs>
        <expand macro="output" name="autoencoder" format="safetensors" file="autoencoder.safetensors" label="Autoencoder of"/>
        <expand macro="table_output" name="attention" file="attention.tsv" label="Attention scores of" columns="feature,attention"/>
        <expand macro="table_output" name="embeddings" file="embeddings.tsv" label="Embeddings of" columns="sample"/>
        <expand macro="table_output" name="variance" file="variance.tsv" label="Explained variance of" columns="axis,table,embedding"/>
        <expand macro="table_output" name="loss" file="loss.tsv" label="Training loss of" columns="step"/>
    </outputs>
    <tests>
        <!-- The two planted markers draw the attention. -->
        <test expect_num_outputs="5">
            <param name="training_set" value="small_training.safetensors" ftype="safetensors"/>
            <section name="advanced">
                <param name="steps" value="40"/>
            </section>
            <output name="attention">
                <assert_contents>
                    <has_n_lines n="21"/>
                    <has_text_matching expression="attention\n((β-Ala|5'-AMP \$x)\t0\.[1-5]\d*\n){2}"/>
                </assert_contents>
            </output>
            <output name="embeddings">
                <assert_contents>
                    <has_n_lines n="31"/>
                    <has_n_columns n="10"/>
                </assert_contents>
            </output>
            <output name="loss">
                <assert_contents>
                    <has_n_lines n="41"/>
                    <has_text_matching expression="\n1\t0\.[4-7]\d*\t"/>
                    <has_text_matching expression="\n40\t0\.[0-3]\d*\t"/>
                </assert_contents>
            </output>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Trains many small denoising autoencoders, each on its own part of the subjects. Each learns which features to pay
attention to in order to predict the outcome and to restore a noisy row. The defaults suit most tables, and a CPU is
enough. The *published* method trains the paper's one large autoencoder instead, which takes minutes, and memory that
grows with the square of the number of features.

@PIPELINE@

**Input**

The training set.

**Outputs**

- **Autoencoder**: for **select**.
- **Attention scores**: each feature's proportion of the attention, best first.
- **Embeddings**: each sample's position in the networks' hidden space, as principal components. The networks saw the
  classes, so classes that separate here are no evidence of a real difference.
- **Explained variance**: each principal component's proportion, in the table and in the embedding.
- **Training loss**: its course over the steps.
    ]]></help>
    <expand macro="citations"/>
</tool>
