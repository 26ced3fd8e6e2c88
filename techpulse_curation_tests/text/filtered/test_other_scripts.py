"""The heuristics on other languages and scripts. All the samples are model-written."""

import textwrap

import pyarrow as pa
import pytest

from benchmarks.scripts import judged, junk_from
from techpulse_curation.text.filtered.heuristics import Heuristics
from techpulse_curation.text.signals import ENGLISH_ONLY, measure

PROSE = {
    "zh": "数据库团队经过两年的努力，发布了新的存储引擎。"
    "它把最近写入的数据保存在内存中，再写入有序文件，由后台任务定期合并。\n\n"
    "早期用户反映：“批量导入的时间缩短了一半。”旧引擎还会继续支持三个版本，安装包里附带转换现有表格的工具（仅限命令行），"
    "方便大家迁移。维护者建议先预热副本，然后再接入流量。",
    "ja": "データベースの開発チームは、"
    "二年間の作業を経て新しいストレージエンジンを公開した。最近書き込まれたデータをメモリに保持し、"
    "整列済みのファイルへ書き出したあと、バックグラウンドで統合する仕組みだ。\n\n初期の利用者は「一括読み込みの時間が半分になった」と"
    "話している。最初の統合が終わるまでは検索が少し遅いため、本番の前にレプリカを温めておくとよい。古いエンジンも今後三つの版で"
    "サポートされ、既存の表を変換するツールが付属する。",
    "th": "ทีมพัฒนาฐานข้อมูลได้เปิดตัวระบบจัดเก็บข้อมูลรุ่นใหม่หลังจากทำงานมานานสองปี ระบบนี้เก็บข้อมูลล่าสุดไว้ในหน่วยความจำ "
    "แล้วจึงเขียนลงไฟล์ที่เรียงลำดับไว้ โดยมีงานเบื้องหลังคอยรวมไฟล์เป็นระยะ\n\nผู้ใช้กลุ่มแรกบน Linux และ Windows "
    "รายงานว่าการนำเข้าข้อมูลจำนวนมากใช้เวลาลดลงครึ่งหนึ่ง ส่วนระบบเดิมจะยังได้รับการดูแลต่อไปอีก 3 รุ่น "
    "และมีเครื่องมือสำหรับแปลงตารางที่มีอยู่มาให้พร้อมกัน",
    "lo": "ທີມພັດທະນາຖານຂໍ້ມູນໄດ້ເປີດຕົວລະບົບເກັບຂໍ້ມູນລຸ້ນໃໝ່ຫຼັງຈາກເຮັດວຽກມາສອງປີ. ລະບົບນີ້ເກັບຂໍ້ມູນຫຼ້າສຸດໄວ້ໃນໜ່ວຍຄວາມຈຳ "
    "ແລ້ວຈຶ່ງຂຽນລົງໃນໄຟລ໌ທີ່ຈັດລຽງໄວ້.\n\nຜູ້ໃຊ້ກຸ່ມທຳອິດລາຍງານວ່າການນຳເຂົ້າຂໍ້ມູນໃຊ້ເວລາໜ້ອຍລົງເຄິ່ງໜຶ່ງ "
    "ສ່ວນລະບົບເກົ່າຈະຍັງໄດ້ຮັບການດູແລຕໍ່ໄປອີກສາມລຸ້ນ ແລະ ມີເຄື່ອງມືສຳລັບປ່ຽນຕາຕະລາງທີ່ມີຢູ່ມາໃຫ້ພ້ອມກັນ",
    "km": "ក្រុមអ្នកអភិវឌ្ឍបានចេញផ្សាយប្រព័ន្ធផ្ទុកទិន្នន័យថ្មី បន្ទាប់ពីធ្វើការអស់រយៈពេលពីរឆ្នាំ។ វារក្សាព័ត៌មានចុងក្រោយនៅក្នុងអង្គចងចាំ "
    "ហើយសរសេរទៅក្នុងឯកសារដែលបានតម្រៀប។\n\nអ្នកប្រើប្រាស់ដំបូងបាននិយាយថា ការនាំចូលចំណាយពេលតិចជាងមុនពាក់កណ្តាល។ "
    "កម្មវិធីចាស់នឹងនៅតែទទួលបានការគាំទ្រសម្រាប់កំណែបីទៀត ហើយមានឧបករណ៍សម្រាប់បម្លែងតារាងដែលមានស្រាប់មកជាមួយផងដែរ។ "
    "អ្នកថែទាំណែនាំឱ្យសាកល្បងជាមុនសិន មុននឹងដាក់ឱ្យដំណើរការជាផ្លូវការ។",
    "my": "ဆော့ဖ်ဝဲအဖွဲ့သည် နှစ်နှစ်ကြာ လုပ်ဆောင်ပြီးနောက် သိုလှောင်မှုစနစ်အသစ်ကို ထုတ်ပြန်ခဲ့သည်။ ၎င်းသည် နောက်ဆုံးရ အချက်အလက်များကို "
    "မှတ်ဉာဏ်ထဲတွင် သိမ်းထားပြီး၊ စီထားသော ဖိုင်များထဲသို့ ရေးသည်။\n\nအစောပိုင်း အသုံးပြုသူများက အချိန် ထက်ဝက်ခန့် "
    "သက်သာသည်ဟု ပြောကြသည်။ စနစ်ဟောင်းကို နောက်ထပ် သုံးကြိမ်အထိ ဆက်လက် ပံ့ပိုးမည် ဖြစ်ပြီး ရှိပြီးသား ဇယားများကို "
    "ပြောင်းလဲပေးသော ကိရိယာလည်း ပါဝင်သည်။ မသုံးမီ ကြိုတင် စမ်းသပ်ရန် အကြံပြုထားသည်။",
    "bo": "ལས་བྱེད་ཚོགས་པས་ལོ་གཉིས་རིང་འབད་བརྩོན་བྱས་རྗེས་གྲངས་མཛོད་མ་ལག་གསར་པ་ཞིག་ཁྱབ་བསྒྲགས་བྱས་སོང་། དེས་ཉེ་ཆར་གྱི་ཆ་འཕྲིན་རྣམས་"
    "དྲན་ཤེས་ནང་ཉར་ནས་ཡིག་ཆའི་ནང་འབྲི་བར་བྱེད།\n\nཐོག་མའི་སྤྱོད་མཁན་ཚོས་དུས་ཚོད་ཕྱེད་ཀ་ཙམ་གྲོན་ཆུང་བྱུང་ཞེས་བཤད་ཀྱི་འདུག། "
    "མ་ལག་རྙིང་པ་ལ་ད་དུང་པར་གཞི་གསུམ་གྱི་བར་རྒྱབ་སྐྱོར་བྱེད་རྒྱུ་རེད། ད་ཡོད་ཀྱི་རེའུ་མིག་བསྒྱུར་བའི་ཡོ་ཆས་ཀྱང་མཉམ་དུ་ཡོད། "
    "བེད་སྤྱོད་མ་བྱས་གོང་ལ་ཚོད་ལྟ་ཡག་པོ་ཞིག་བྱེད་དགོས་པའི་གྲོས་འཆར་བཏོན་ཡོད་པ་རེད། དཀའ་ངལ་འཕྲད་ན་དྲ་ཚིགས་སྟེང་ནས་རོགས་རམ་ཞུ་ཆོག།",
    "ko": "데이터베이스 개발 팀이 두 해 동안의 작업 끝에 새 저장 "
    "엔진을 내놓았다. 이 엔진은 최근에 쓴 데이터를 메모리에 두었다가 정렬된 "
    "파일로 옮기고, 뒤에서 도는 작업이 그 파일들을 합친다.\n\n먼저 "
    "써 본 사람들은 대량 적재에 걸리는 시간이 절반으로 줄었다고 말한다. "
    "옛 엔진은 앞으로 세 번의 배포까지 지원되며, 기존 표를 바꿔 주는 도구도 함께 들어 있다.",
    "hi": "डेटाबेस टीम ने दो साल की मेहनत के बाद नया भंडारण इंजन जारी किया है। यह हाल की जानकारी को स्मृति में रखता है और फिर उसे "
    "क्रमबद्ध फ़ाइलों में लिखता है।\n\nशुरुआती उपयोगकर्ताओं का कहना है कि बड़े आयात में अब आधा समय लगता है। पुराना इंजन अगले तीन "
    "संस्करणों तक चलता रहेगा, और मौजूदा तालिकाओं को बदलने का औज़ार भी साथ मिलता है।",
    "ar": "أصدر فريق قاعدة البيانات محرك تخزين جديدًا بعد عامين من "
    "العمل. يحتفظ المحرك بأحدث الكتابات في الذاكرة، ثم ينقلها إلى ملفات "
    "مرتبة تدمجها مهمة في الخلفية.\n\nفهل صار أسرع حقًا؟ يقول "
    "المستخدمون الأوائل إن التحميل يستغرق نصف الوقت. وسيبقى النظام القديم "
    "مدعومًا لثلاثة إصدارات أخرى، وتأتي مع الحزمة أداة لتحويل الجداول الموجودة.",
    "hy": "Տվյալների բազայի թիմը երկու տարվա աշխատանքից հետո "
    "թողարկել է պահպանման նոր շարժիչ: Այն վերջին գրառումները պահում է "
    "հիշողության մեջ, ապա դրանք տեղափոխում է դասավորված "
    "ֆայլեր։\n\nԱռաջին օգտվողներն ասում են, որ մեծ բեռնումները երկու "
    "անգամ ավելի արագ են ավարտվում: Հին տարբերակը կսպասարկվի ևս երեք թողարկման ընթացքում, իսկ փաթեթի հետ տրվում է "
    "առկա աղյուսակները փոխակերպող գործիք:",
    "am": "የመረጃ፡ቋት፡ቡድኑ፡ከሁለት፡ዓመት፡ሥራ፡በኋላ፡አዲስ፡የማከማቻ፡ሞተር፡አውጥቷል።ሞተሩ፡የቅርብ፡ጊዜ፡መረጃዎችን፡በማስታወሻ፡ውስጥ፡ይይዛል፣ከዚያም፡"
    "ወደ፡ተደረደሩ፡ፋይሎች፡ይጽፋቸዋል።\n\nየመጀመሪያዎቹ ተጠቃሚዎች ሥራው በግማሽ ጊዜ እንደሚጠናቀቅ ይናገራሉ፡፡ አሮጌው ሥርዓት ለሦስት ተጨማሪ "
    "እትሞች ድጋፍ ያገኛል :: ያሉትን ሠንጠረዦች የሚቀይር መሣሪያም ከጥቅሉ ጋር አብሮ ይመጣል፡፡ ባለሙያዎቹ አስቀድሞ መሞከርን ይመክራሉ፡፡",
    "fr": "Après deux ans de travail, les auteurs de la base de données ont publié un nouveau moteur. Il garde les "
    "écritures récentes dans la mémoire, puis les range dans des fichiers triés.\n\nLes premiers utilisateurs sont "
    "ravis : « Les imports prennent la moitié du temps ! » Pour les autres, un outil convertit les anciennes tables.",
}
RESULTS = (
    "2023年第三季度，公司营收1546.25亿元，同比增长10.4%；净利润361.82亿元，同比下降9.4%。其中，云业务收入520.48亿元，"
    "广告收入257.21亿元，分别增长16%和20%。截至9月30日，月活跃用户达13.36亿，员工共105309人。全年研发投入预计超过640亿元，"
    "较2022年增加4.3%。董事会决定回购股份4750万股。"
)


def reasons(text, language, preset="techpulse"):
    return judged([text], language, preset)[0]["reasons"]


def signal(name, text):
    return measure(pa.array([text]))[name][0]


@pytest.mark.parametrize("preset", ["techpulse", "fineweb"])
@pytest.mark.parametrize("language", PROSE)
def test_prose_stays(language, preset):
    assert reasons(PROSE[language], language, preset) == []


@pytest.mark.parametrize("language", PROSE)
def test_junk_goes_for_its_own_reason(language):
    expected = {
        "a line repeated": "repeated_lines",
        "a phrase repeated": "repeated_passages",
        "a few words": "too_short",
        "digit table": "digit_heavy",
    } | dict.fromkeys(("menu", "menu in a row", "links", "tag cloud", "tags with a stop"), "few_sentences")
    junk = junk_from(PROSE[language], language)
    rows = judged([junk[kind] for kind in expected], language)
    assert [kind for kind, row in zip(expected, rows, strict=True) if expected[kind] not in row["reasons"]] == []


@pytest.mark.parametrize(("language", "width"), [("zh", 40), ("ja", 40), ("ko", 40), ("hi", 72), ("ar", 72)])
def test_wrapped_prose_stays(language, width):
    assert reasons(textwrap.fill(PROSE[language], width), language) == []


def test_figures_do_not_outweigh_chinese_prose():
    assert reasons(RESULTS, "zh") == []
    assert signal("digits", "共有12人") == 2 / 11


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("アフィリエイトを始めました", 3),
        ("共100。再见", 3),
        ("ที่นี่มีน้ำ", 2),
        ("ሰው፡ሁሉ፡እኩል፡ነው።", 4),
        ("यह है।वह था", 4),
        ("यह है । वह", 4),
    ],
)
def test_words(text, words):
    assert signal("words", text) == words


@pytest.mark.parametrize(
    ("text", "share"),
    [
        ("他说新引擎已经发布。（完）", 5 / 6),
        ("新しい装置を開発して評価した．", 1),
        ("新しい装置を、\n開発して評価した。", 1),
        ("Er sagte: „Das ist gut.“", 1),
        ("Սա շատ լավ գիրք է: Այո", 5 / 6),
        ("ሰው ሁሉ እኩል ነው :: አዎ", 5 / 6),
        ("Այո then it goes on: and on", 0),
        ("الرئيسية\nالأخبار\nالرياضة\nاتصل بنا.", 0),
        ("ทีมพัฒนาฐานข้อมูลเปิดตัวระบบจัดเก็บข้อมูลรุ่นใหม่\n" * 3, 0),
    ],
)
def test_sentences(text, share):
    assert signal("sentence_share", text) == share


def test_marks_and_full_width_punctuation_are_not_symbols():
    assert [signal("non_alphanumeric", text) for text in ("你好，世界、再见。", "हिन्दी।", "ที่นี่", "نعم،لا؟")] == [0] * 4


def test_small_words_are_not_keywords():
    (row,) = judged(["Les chats et les chiens dans les rues, dans les parcs, dans les champs."], "fr")
    assert dict(row["signals"])["keyword_repeats"] == 0


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Günstige Laptops kaufen und Laptops günstig online bestellen, denn günstige Laptops kaufen lohnt."),
        ("zh", "便宜电脑，电脑批发，批发便宜电脑，电脑价格，便宜价格，电脑批发价格。"),
    ],
)
def test_keywords_are_found_without_a_word_list(language, text):
    assert "keyword_stuffing" in reasons(text, language)


def test_signals_that_know_only_english_say_so_and_are_null():
    (row,) = judged([f"404 Not Found\n\nSorry, the page you requested does not exist.\n\n{PROSE['fr']}"], "fr")
    said = {name for name, term in Heuristics.signals.items() if "English only." in str(term)}
    assert {name for name, value in dict(row["signals"]).items() if value is None} == said == set(ENGLISH_ONLY)
    assert row["reasons"] == []


def test_chinese_around_code_is_prose():
    assert signal("sentence_share", "先用下面的命令安装依赖\n\n```sh\nmake install\n```") == 1
    assert signal("prose_words", "说明\n\n    这一段只是缩进了(并不是代码)所以应当保留。") > 5


def test_a_text_scores_the_same_beside_other_languages():
    texts = [*PROSE.values(), "Tags: " + "one, two, " * 12 + "three."]
    english = pa.array([False] * len(PROSE) + [True]).to_numpy(zero_copy_only=False)
    together = measure(pa.array(texts), english=english)
    for index, text in enumerate(texts):
        alone = measure(pa.array([text]), english=english[index : index + 1])
        assert {name: each[index] for name, each in together.items()} == {name: each[0] for name, each in alone.items()}
