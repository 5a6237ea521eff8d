runners:
  slurm:
    load: galaxy.jobs.runners.slurm:SlurmJobRunner
execution:
  default: tpv_dispatcher
  environments:
    tpv_dispatcher:
      runner: dynamic
      type: python
      function: map_tool_to_destination
      rules_module: tpv.rules
      # Relative to Galaxy's root directory, not to this file. Give an absolute path if your config/ is elsewhere.
      tpv_config_files: [config/tpv.yml]
