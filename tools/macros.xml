<macros>
    <!-- Versions, requirements and metadata. -->
    <import>macros_commands.xml</import>
    <import>macros_datasets.xml</import>
    <import>macros_fields.xml</import>

    <token name="@TOOL_VERSION@">0.3.0</token>
    <token name="@VERSION_SUFFIX@">0</token>
    <!-- The first Galaxy series that has the safetensors datatype in every release. -->
    <token name="@PROFILE@">25.1</token>

    <!-- The tools share two sets of requirements, with and without PyTorch, so Galaxy builds two environments. -->
    <xml name="common" tokens="operation">
        <edam_topics>
            <edam_topic>topic_3360</edam_topic>
            <edam_topic>topic_3474</edam_topic>
        </edam_topics>
        <edam_operations>
            <edam_operation>operation_@OPERATION@</edam_operation>
        </edam_operations>
        <requirements>
            <requirement type="package" version="3.13">python</requirement>
            <requirement type="package" version="2.5.4">numpy</requirement>
            <requirement type="package" version="1.18.1">scipy</requirement>
            <requirement type="package" version="3.0.6">pandas</requirement>
            <requirement type="package" version="1.8.0">scikit-learn</requirement>
            <requirement type="package" version="0.14.1">imbalanced-learn</requirement>
            <requirement type="package" version="0.22.0">msgspec</requirement>
            <requirement type="package" version="0.7.0">safetensors</requirement>
            <requirement type="package" version="7.2.2">psutil</requirement>
            <requirement type="package" version="3.7.0">threadpoolctl</requirement>
            <requirement type="package" version="3.5.2">charset-normalizer</requirement>
            <requirement type="package" version="0.6.1">python-calamine</requirement>
            <requirement type="package" version="25.0.0">pyarrow</requirement>
            <requirement type="package" version="3.16.0">h5py</requirement>
            <requirement type="package" version="0.13.4">anndata</requirement>
            <requirement type="package" version="2.1.17">biom-format</requirement>
            <requirement type="package" version="3.11.2">matplotlib-base</requirement>
            <requirement type="package" version="3.1.6">jinja2</requirement>
            <requirement type="package" version="0.15.1">typst-py</requirement>
            <requirement type="package" version="3.2.9">xlsxwriter</requirement>
            <requirement type="package" version="2.004">font-ttf-noto-cjk</requirement>
            <yield/>
            <container type="docker">aimarkerfinder:@TOOL_VERSION@</container>
        </requirements>
        <required_files>
            <include type="prefix" path="aimarkerfinder/"/>
            <include type="prefix" path="wheels/"/>
        </required_files>
        <stdio>
            <regex match="ran out of memory" source="stderr" level="fatal_oom"/>
        </stdio>
        <version_command><![CDATA[PYTHONPATH='$__tool_directory__' python -m aimarkerfinder --version]]></version_command>
    </xml>

    <xml name="network_requirements">
        <requirement type="package" version="2.14.1">pytorch</requirement>
        <requirement type="package" version="1.1.2">piecewise-regression</requirement>
        <resource type="cuda_device_count_min">0</resource>
        <resource type="cuda_device_count_max">1</resource>
    </xml>

    <token name="@PIPELINE@"><![CDATA[
The tool **AIMarkerFinder** runs steps 1 to 7 as one job.
    ]]></token>

    <token name="@INPUT_HELP@"><![CDATA[
Text, an Excel workbook, Parquet, AnnData, BIOM or a QIIME 2 artifact, with the samples in rows or in columns, or with a
row per sample and feature. The outcome may be in a column, in a row, or in a sample sheet:

====== ======= ======= ======= =======
sample class   subject Alanine Citrate
====== ======= ======= ======= =======
S1     control P1      310.5   2213
S2     case    P1      125.0   NA
====== ======= ======= ======= =======

These exports are read as they come:

- Metabolomics: Workflow4Metabolomics, MetaboAnalyst, MZmine, MS-DIAL, XCMS, Compound Discoverer, Biocrates, Metabolon,
  Skyline, mzTab-M, MetaboLights and Metabolomics Workbench.
- Proteomics: MaxQuant, DIA-NN, FragPipe, Proteome Discoverer, Spectronaut, Olink and SomaScan.
- Sequencing: count matrices, featureCounts, HTSeq, STAR, Salmon, GEO series matrices, MetaPhlAn and HUMAnN.

Several tables of the same samples are omics layers, and their features are named ``layer:feature``. Tables of the same
features are joined, and a file that holds one sample is named after its dataset or collection element.

An empty cell, ``NA``, ``n.d.`` and ``<LOD`` are missing values. QC, blank and pool samples are left out.
    ]]></token>

    <xml name="citations">
        <citations>
            <citation type="doi">10.3390/informatics13010002</citation>
            <yield/>
        </citations>
    </xml>

    <xml name="citations_with_kan">
        <expand macro="citations">
            <citation type="doi">10.48550/arXiv.2404.19756</citation>
        </expand>
    </xml>
</macros>
