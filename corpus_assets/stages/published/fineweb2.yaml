# The settings that differ by language, from FineWeb-2 (github.com/huggingface/fineweb-2, Apache-2.0).
# Each entry names its file in `configs/`, and the revision if it is not 05e67295.
# A limit is left out if it is off there, or if it depends on tokens that are unlike ours.

chinese:  # cmn_Hani
  dup_line_frac: 0.287
  top_n_grams: [0.256, 0.201, 0.171]
  duplicated_n_grams: [0.198, 0.182, 0.167, 0.154, 0.14, 0.127]
  line_punct_ratio: 0.106
  list_ratio: 0.178
  min_word_length: 1
  max_word_length: 5
  letter_token_ratio: 0.735
  stop_words: 的 年 在 月 是 和 日 了 於 · 為 有 被 人 中 为 他 與 後 也 而 由

arabic:  # arb_Arab
  dup_line_frac: 0.304
  top_n_grams: [0.197, 0.172, 0.146]
  duplicated_n_grams: [0.165, 0.153, 0.142, 0.131, 0.12, 0.109]
  line_punct_ratio: 0.143
  list_ratio: 0.189
  min_word_length: 2
  max_word_length: 9
  letter_token_ratio: 0.787
  stop_words: ، في من على إلى عام أن مع أو هو عن التي كان بين ما كانت هي المتحدة بعد

dutch:  # nld_Latn, baedee44
  dup_line_frac: 0.333
  top_n_grams: [0.093, 0.117, 0.14]
  duplicated_n_grams: [0.177, 0.16, 0.145, 0.133, 0.123, 0.112]
  line_punct_ratio: 0.238
  list_ratio: 0.194
  min_word_length: 3
  max_word_length: 16
  letter_token_ratio: 0.828
  stop_words: de van in het een en is op voor met door zijn werd hij uit

french:  # fra_Latn
  dup_line_frac: 0.264
  top_n_grams: [0.161, 0.149, 0.134]
  duplicated_n_grams: [0.15, 0.141, 0.131, 0.121, 0.111, 0.1]
  line_punct_ratio: 0.1
  list_ratio: 0.185
  min_word_length: 2
  max_word_length: 11
  letter_token_ratio: 0.812
  stop_words: de la le et à en l' des du les est d' un une il dans par au

german:  # deu_Latn
  dup_line_frac: 0.263
  top_n_grams: [0.169, 0.153, 0.137]
  duplicated_n_grams: [0.141, 0.134, 0.126, 0.117, 0.108, 0.098]
  list_ratio: 0.152
  max_word_length: 15
  letter_token_ratio: 0.774
  stop_words: der und die in von im den des mit das er dem als wurde für

hindi:  # hin_Deva
  dup_line_frac: 0.206
  top_n_grams: [0.208, 0.198, 0.161]
  duplicated_n_grams: [0.135, 0.125, 0.116, 0.108, 0.099, 0.09]
  line_punct_ratio: 0.091
  list_ratio: 0.316
  min_word_length: 2
  max_word_length: 21
  letter_token_ratio: 0.837
  stop_words: के में है की और से का को एक हैं पर

indonesian:  # ind_Latn, baedee44
  dup_line_frac: 0.25
  top_n_grams: [0.088, 0.104, 0.12]
  duplicated_n_grams: [0.176, 0.158, 0.142, 0.128, 0.119, 0.109]
  line_punct_ratio: 0.25
  list_ratio: 0.222
  min_word_length: 3
  max_word_length: 11
  letter_token_ratio: 0.805
  stop_words: dan yang di pada dari ini dengan adalah untuk dalam

italian:  # ita_Latn
  dup_line_frac: 0.246
  top_n_grams: [0.198, 0.156, 0.133]
  duplicated_n_grams: [0.144, 0.136, 0.127, 0.118, 0.109, 0.1]
  line_punct_ratio: 0.025
  list_ratio: 0.2
  min_word_length: 3
  max_word_length: 21
  letter_token_ratio: 0.807
  stop_words: di e il la in a del che è della un per nel l' con da i una

japanese:  # jpn_Jpan, d0defb24; from baedee44 the stop words and the n-grams but 2 and 5
  dup_line_frac: 0.328
  top_n_grams: [0.239, 0.129, 0.145]
  duplicated_n_grams: [0.243, 0.283, 0.264, 0.248, 0.234, 0.223]
  line_punct_ratio: 0.096
  list_ratio: 0.13
  min_word_length: 1
  max_word_length: 6
  letter_token_ratio: 0.759
  stop_words: の に を は た て が と で 年 し ・ 月 れ さ

korean:  # kor_Hang, made for morphemes, where our tokens are whole words
  dup_line_frac: 0.374
  top_n_grams: [0.282, 0.228, 0.185]
  duplicated_n_grams: [0.201, 0.184, 0.168, 0.154, 0.14, 0.127]
  line_punct_ratio: 0.062

polish:  # pol_Latn, baedee44
  dup_line_frac: 0.353
  top_n_grams: [0.096, 0.12, 0.144]
  duplicated_n_grams: [0.203, 0.182, 0.163, 0.15, 0.137, 0.126]
  line_punct_ratio: 0.2
  list_ratio: 0.209
  min_word_length: 3
  max_word_length: 11
  letter_token_ratio: 0.726
  stop_words: w i na z do się roku od a jest przez po jako oraz o został był nie

portuguese:  # por_Latn, baedee44
  dup_line_frac: 0.325
  top_n_grams: [0.093, 0.117, 0.139]
  duplicated_n_grams: [0.19, 0.172, 0.154, 0.142, 0.131, 0.12]
  line_punct_ratio: 0.154
  list_ratio: 0.23
  min_word_length: 3
  max_word_length: 13
  letter_token_ratio: 0.814
  stop_words: de a e o em do da que um no uma com para na é foi

russian:  # rus_Cyrl
  dup_line_frac: 0.322
  top_n_grams: [0.184, 0.164, 0.146]
  duplicated_n_grams: [0.168, 0.156, 0.145, 0.133, 0.121, 0.109]
  line_punct_ratio: 0.231
  list_ratio: 0.139
  min_word_length: 3
  max_word_length: 11
  letter_token_ratio: 0.713
  stop_words: в и на с года по году из был к не от что за для его как а он также до после

spanish:  # spa_Latn, baedee44
  dup_line_frac: 0.265
  top_n_grams: [0.077, 0.097, 0.112]
  duplicated_n_grams: [0.152, 0.137, 0.123, 0.114, 0.107, 0.099]
  line_punct_ratio: 0.3
  list_ratio: 0.171
  min_word_length: 4
  max_word_length: 14
  letter_token_ratio: 0.825
  stop_words: de la en el y a que del los se por un con una las su

thai:  # tha_Thai, made for words, where our tokens are pieces of about their length
  dup_line_frac: 0.349
  top_n_grams: [0.221, 0.197, 0.162]
  duplicated_n_grams: [0.185, 0.168, 0.152, 0.137, 0.124, 0.111]

turkish:  # tur_Latn, baedee44
  dup_line_frac: 0.303
  top_n_grams: [0.094, 0.114, 0.136]
  duplicated_n_grams: [0.168, 0.151, 0.135, 0.123, 0.116, 0.107]
  line_punct_ratio: 0.2
  list_ratio: 0.273
  min_word_length: 3
  max_word_length: 21
  letter_token_ratio: 0.773
  stop_words: ve bir olarak bu ile için olan da de tarafından yılında sonra en daha ilk the

vietnamese:  # vie_Latn, made for compound words, where our tokens are syllables
  dup_line_frac: 0.293
  top_n_grams: [0.223, 0.197, 0.171]
  duplicated_n_grams: [0.178, 0.163, 0.15, 0.136, 0.124, 0.111]
  line_punct_ratio: 0.333
  list_ratio: 0.103
  letter_token_ratio: 0.803
  stop_words: là và của một được trong năm các có loài này đã người
