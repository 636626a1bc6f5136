# tools/fetch-nvidia provides the header.
nvml_sdk = meson.project_source_root() / '.cache/nvidia/sdk'
if import('fs').exists(nvml_sdk / 'nvml.h')
  foreach name, driver : {'fake-nvml': 535, 'fake-nvml-470': 470, 'fake-nvml-bare': 0}
    shared_module(name, 'fake.c', 'script.c', 'declarations.c', name_prefix: '',
                  c_args: ['-isystem', nvml_sdk, '-DNVML_NO_UNVERSIONED_FUNC_DEFS', '-DDRIVER=@0@'.format(driver)],
                  include_directories: include_directories('../../src'),
                  override_options: ['b_sanitize=none', 'optimization=0'])
  endforeach
endif
