# For manuals, API references and change logs, which are often short, terse and repetitive, and mostly code.
# Other topics, abuse, error pages, tables of contents and Low grades still go.
filtered:
  min_words: 20
  max_words: 500000  # A whole manual can be one page.
  min_sentence_share: 0.05
  min_function_words: 0.05
  max_keyword_repeats: 0.4
  max_mean_word_length: 15
  min_letter_words: 0.5
  max_symbols_per_word: 0.2
  max_non_alphanumeric: 0.5
  max_brackets: 0.2
  max_digits: 0.3
  max_urls: 0.5
  max_bullet_lines: null
  max_top_2gram: 0.4
  max_top_3gram: 0.4
  max_top_4gram: 0.4
  max_duplicate_lines: 0.7
  max_duplicate_line_characters: 0.5
  max_duplicate_paragraphs: 0.7
  max_duplicate_paragraph_characters: 0.5
  max_duplicate_5grams: 0.7
  max_duplicate_6grams: 0.7
  max_duplicate_7grams: 0.7
  max_duplicate_8grams: 0.7
  max_duplicate_9grams: 0.7
  max_duplicate_10grams: 0.7
