# Total Perspective Vortex rules. input_size and mem are in GB.
global:
  default_inherits: default
tools:
  default:
    abstract: true
    cores: 1
    mem: 2
    gpus: 0
  (.*/)?aimarkerfinder_.*:
    # Measured: a job needs at most 2 GB and 12 bytes per cell, and a further worker 0.4 GB on a wide table. On a tall
    # one it needs up to 1.6 GB, by the estimate with which the job chooses its number of workers.
    # A cell takes at least 2 bytes of text, and is assumed to take 0.5 bytes in a compressed or sparse file.
    mem: |
      extensions = {item.dataset.extension for item in job.input_datasets if item.dataset}
      file_bytes_per_cell = 2 if extensions <= {"tabular", "tsv", "csv", "txt", "json", "safetensors"} else 0.5
      2 + 12 * input_size / file_bytes_per_cell + (cores - 1) * (0.6 + min(input_size, 1))
  (.*/)?aimarkerfinder_(run|validate|report)(/.*)?:
    cores: 2 if input_size < 0.001 else 5
  (.*/)?aimarkerfinder_(run|train|select|classify|validate)(/.*)?:
    rules:
      # Only the published method gains from a GPU. The single tool has these parameters in other sections.
      - id: aimarkerfinder_gpu
        if: |
          import json
          values = {parameter.name: json.loads(parameter.value or "null") for parameter in job.parameters}
          preset = values.get("outcome", {}).get("options", values).get("preset")
          device = values.get("modelling", values.get("advanced", {})).get("device")
          device == "cuda" or (preset == "published" and device != "cpu")
        gpus: 1
        cores: 5
        mem: 6 + cores * (1 + 16 * input_size)
destinations:
  cpu:
    runner: slurm
    max_accepted_gpus: 0
    params:
      native_specification: --cpus-per-task={cores} --mem={round(mem * 1024)}
  gpu:
    runner: slurm
    min_accepted_gpus: 1
    max_accepted_gpus: 1
    params:
      native_specification: --partition=gpu --gres=gpu:{gpus} --cpus-per-task={cores} --mem={round(mem * 1024)}
      # For jobs in a container, which sees no GPU without these. Docker ignores Slurm's allocation unless it is passed.
      docker_run_extra_arguments: --gpus "device=$CUDA_VISIBLE_DEVICES"
      singularity_run_extra_arguments: --nv
