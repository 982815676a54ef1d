# weir run wordcount.yaml input=book.txt output=counts.tsv --plugin build/wordcount.so
variables:
  input:
  output:
  partitions: 64 # each one's table must fit the budget

steps:
  read_text:
    params: {path: $input, words: true}
  split_words:
    inputs: read_text
    partitions: $partitions
  count_words:
    inputs: split_words
  write_text:
    inputs: count_words
    params: {path: $output}
