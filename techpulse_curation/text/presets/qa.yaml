# For sites of technical questions and answers, where a line of explanation and some code are a good answer.
# Shares of so little prose say little, so their bounds are off. Other topics, abuse, spam and word salad still go.
extracted:
  remove_templates: false  # Answers share stock phrases, error messages and imports, and have no menus.
filtered:
  min_words: 15
  min_sentence_share: null
  min_function_words: null
  max_keyword_repeats: 0.4
  max_error_messages: null  # Questions quote them.
  min_mean_word_length: null
  max_mean_word_length: null
  min_letter_words: null
  max_symbols_per_word: null
  max_non_alphanumeric: null
  max_brackets: null
  max_digits: null
  max_urls: 0.6
  max_whitespace: null
  max_ellipsis_lines: null
  max_top_2gram: null
  max_top_3gram: null
  max_top_4gram: null
  max_duplicate_lines: 0.6  # Answers quote their question.
  max_duplicate_line_characters: 0.4
  max_duplicate_paragraphs: 0.6
  max_duplicate_paragraph_characters: 0.4
  max_duplicate_5grams: 0.6
  max_duplicate_6grams: 0.6
  max_duplicate_7grams: 0.6
  max_duplicate_8grams: 0.6
  max_duplicate_9grams: 0.6
  max_duplicate_10grams: 0.6
classified:
  min_quality: Low  # A brief answer looks like a poor page, so only the other two parts of the grade count.
  rules:
    spam_score: {at_most: 0.75}
    word_order: {at_least: -0.3}
