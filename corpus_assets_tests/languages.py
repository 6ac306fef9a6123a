"""One short note about a flood, in several languages."""

NOTES = {
    "english": "The river rose by two metres after a week of rain. For the first time in years, "
    "the engineers opened the old sluice east of the town. Nobody had to leave their home.",
    "chinese": "连续下了一周的雨，河水上涨了两米。"
    "工程师们多年来第一次打开了城东的旧水闸。没有人需要离开自己的家。",
    "german": "Der Fluss stieg nach einer Woche Regen um zwei Meter. Zum ersten Mal seit Jahren "
    "öffneten die Ingenieure die alte Schleuse im Osten der Stadt. Niemand musste sein Haus "
    "verlassen.",
    "french": "La rivière a monté de deux mètres après une semaine de pluie. Pour la première fois "
    "depuis des années, les ingénieurs ont ouvert la vieille écluse à l'est de la ville. Personne "
    "n'a dû quitter sa maison.",
    "russian": "После недели дождей река поднялась на два метра. Впервые за много лет инженеры "
    "открыли старый шлюз к востоку от города. Никому не пришлось покидать свой дом.",
    "japanese": "一週間の雨で川の水位が二メートル上がりました。技術者たちは数年ぶりに、"
    "町の東にある古い水門を開けました。家を離れなければならない人はいませんでした。",
    "korean": "일주일 동안 비가 내려 강물이 2미터 불어났다. 기술자들은 몇 년 만에 처음으로 "
    "마을 동쪽의 오래된 수문을 열었다. 집을 떠나야 했던 사람은 아무도 없었다.",
    "thai": "หลังฝนตกมาหนึ่งสัปดาห์ระดับน้ำในแม่น้ำสูงขึ้นสองเมตร "
    "วิศวกรเปิดประตูน้ำเก่าทางตะวันออกของเมืองเป็นครั้งแรกในรอบหลายปี "
    "ไม่มีใครต้องย้ายออกจากบ้านของตนเอง",
    "arabic": "ارتفع النهر مترين بعد أسبوع من المطر. وللمرة الأولى منذ سنوات فتح المهندسون "
    "البوابة القديمة في شرق المدينة. ولم يضطر أحد إلى مغادرة منزله.",
    "hindi": "एक हफ़्ते की बारिश के बाद नदी दो मीटर चढ़ गई। कई सालों में पहली बार इंजीनियरों ने "
    "शहर के पूर्व में पुराना फाटक खोला। किसी को भी अपना घर नहीं छोड़ना पड़ा।",
}
