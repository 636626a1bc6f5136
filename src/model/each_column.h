/*
 * Expands columns.def. Define a macro for each kind of row that matters, and ANY_COLUMN(name) for
 * the other kinds if they do, then include this file. It undefines them all.
 */
#ifndef ANY_COLUMN
#define ANY_COLUMN(name)
#endif
#ifndef TEXT
#define TEXT(name, ...) ANY_COLUMN(name)
#endif
#ifndef CHOICE
#define CHOICE(name, ...) ANY_COLUMN(name)
#endif
#ifndef INTEGER
#define INTEGER(name, ...) ANY_COLUMN(name)
#endif
#ifndef INSTANT
#define INSTANT(name, ...) ANY_COLUMN(name)
#endif
#ifndef REAL
#define REAL(name, ...) ANY_COLUMN(name)
#endif
#ifndef RATIO
#define RATIO(name, ...) ANY_COLUMN(name)
#endif
#ifndef METRIC
#define METRIC(id, fold, type, name, ...) ANY_COLUMN(name)
#endif

#include "model/columns.def"

#undef ANY_COLUMN
#undef TEXT
#undef CHOICE
#undef INTEGER
#undef INSTANT
#undef REAL
#undef RATIO
#undef METRIC
