# A small NeMo Curator pipeline for WikiText: Unicode repair, newlines, exact duplicates, three rules, and no other.
extracted:
  languages: []
  remove_templates: false
  opt_out: false
deduped:
  near: false
filtered:
  judge_code: true
  redact: false
  min_words: 50
  max_words: 100000
  max_top_3gram: 0.18
  max_symbols_per_word: 0.2
  min_sentence_share: null
  min_function_words: null
  max_keyword_repeats: null
  max_error_messages: null
  min_mean_word_length: null
  max_mean_word_length: null
  max_longest_word: null
  min_letter_words: null
  max_non_alphanumeric: null
  max_digits: null
  max_urls: null
  max_whitespace: null
  max_brackets: null
  max_bullet_lines: null
  max_ellipsis_lines: null
  max_duplicate_lines: null
  max_duplicate_line_characters: null
  max_duplicate_paragraphs: null
  max_duplicate_paragraph_characters: null
  max_top_2gram: null
  max_top_4gram: null
  max_duplicate_5grams: null
  max_duplicate_6grams: null
  max_duplicate_7grams: null
  max_duplicate_8grams: null
  max_duplicate_9grams: null
  max_duplicate_10grams: null
  max_toxicity: null
classified:
  keep_domains: []
  min_quality: Low
checks:
  filtered_drop_ratio: [0, 1]
