/* Linked into a copy of jobmon, in which libconfuse's parser then succeeds and does nothing. */
#include <confuse.h>

int __wrap_cfg_parse_buf(cfg_t *tree, const char *text);
int __wrap_cfg_parse_fp(cfg_t *tree, FILE *file);

int __wrap_cfg_parse_buf(cfg_t *tree, const char *text)
{
    (void)tree;
    (void)text;
    return CFG_SUCCESS;
}

int __wrap_cfg_parse_fp(cfg_t *tree, FILE *file)
{
    (void)tree;
    (void)file;
    return CFG_SUCCESS;
}
