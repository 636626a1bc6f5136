executable('bare-loop', 'bare-loop.c', build_by_default: false)
shared_module('fast-clock', 'fast-clock.c', build_by_default: false)
