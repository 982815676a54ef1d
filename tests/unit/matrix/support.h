/* What the matrix tests share: sessions, files that all ranks see, and lists of entries. */
#ifndef WEIR_TESTS_MATRIX_SUPPORT_H
#define WEIR_TESTS_MATRIX_SUPPORT_H

#include <weir/matrix.h>

#include <check.h>

#define ASSERT_OK(call) ck_assert_msg((call) == WEIR_OK, "%s: %s", #call, weir_error_message())
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define AMPLE (64 * WEIR_MIB)

TCase *decimal_tests(void);
TCase *market_tests(void);
TCase *sort_tests(void);
TCase *generator_tests(void);
TCase *store_tests(void);

/* A test case whose tests share a fresh folder. */
TCase *case_with_folder(const char *name);

/* A file in that folder. */
typedef struct test_path {
    char text[256];
} test_path;
test_path path_of(const char *name);

/* Collective. With `members` > 0 the file is gzip, made of that many members. */
void write_file(const char *path, const void *data, size_t bytes, int members);
char *read_file(const char *path, size_t *bytes);

uint64_t random_bits(uint64_t *state);

weir_session *open_session(int64_t memory);
void close_session(weir_session *session);

/* A session with the smallest budget that leaves `usable` bytes. */
weir_session *open_tight_session(int64_t usable);
weir_session *open_tight_session_for(const char *path);

typedef struct entry_list {
    weir_entry *items;
    int64_t count;
} entry_list;

void list_add(entry_list *list, int64_t row, int64_t col, double value);
void list_add_pair(entry_list *list, int64_t row, int64_t col, double value);

/* Sorts by position, sums duplicates and drops zeros. */
void list_tidy(entry_list *list);

/* Collective. Compares the stored entries and the facts with a tidy list, exactly. */
void assert_matrix_is(weir_session *session, weir_matrix *matrix, entry_list expected);

/* Collective. The same for a file. This closes the session. */
void assert_file_is(weir_session *session, const char *path, entry_list expected);

/* Collective. Opening must fail as bad input, naming the file and `cause`. Closes the session. */
void assert_refused(weir_session *session, const char *path, const char *cause);

#endif
