# A sanitizer's runtime wants to be the first library and to own malloc.
if get_option('b_sanitize') == 'none' and not static
  injector = shared_module('injector', 'injector.c', name_prefix: '',
                           dependencies: [cc.find_library('dl', required: false),
                                          dependency('libconfuse').partial_dependency(includes: true)])
  shared_module('hang', 'hang.c', name_prefix: '', dependencies: cc.find_library('dl', required: false))
  executable('torment', 'torment.c', 'children.c', 'monitor_trials.c', 'load_trials.c',
             'query_trials.c', 'storm.c', dependencies: [core, libraries])
endif
