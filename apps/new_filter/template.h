/* The files of template/, which the build turns into this table. */
#ifndef APPS_NEW_FILTER_TEMPLATE_H
#define APPS_NEW_FILTER_TEMPLATE_H

typedef struct template_file {
    const char *name; /* with @NAME@ where the filter's name goes */
    const char *text; /* with @NAME@, @VERSION@ and @PACKAGE@ */
} template_file;

extern const template_file template_files[]; /* ends with one that has no name */

#endif
