# A short, sound text in each language.
chinese: 今天的天气很好，我们和朋友一起在公园里散步，后来又去图书馆借了几本关于历史的书，打算周末在家慢慢读完。晚上下起了小雨，街上的行人渐渐少了，只有路口那家面馆还亮着灯，老板正在收拾桌椅准备关门回去休息。
japanese: 今日は天気がとても良かったので、友達と近くの公園を散歩してから、図書館で歴史の本を何冊か借りて家に帰りました。夜になると小雨が降り始め、通りを歩く人もだんだん少なくなりましたが、角のそば屋だけはまだ明かりがついていました。
thai: วันนี้อากาศดีมากเราจึงออกไปเดินเล่นที่สวนสาธารณะใกล้บ้านกับครอบครัวและเพื่อน จากนั้นก็แวะห้องสมุดเพื่อยืมหนังสือประวัติศาสตร์กลับมาอ่านในวันหยุดสุดสัปดาห์
hindi: आज मौसम बहुत अच्छा था इसलिए हम अपने दोस्तों के साथ पास के बगीचे में घूमने गए और फिर पुस्तकालय से इतिहास की कुछ किताबें लेकर शाम को घर लौट आए।
korean: 오늘은 날씨가 아주 좋아서 친구들과 함께 가까운 공원을 산책한 다음 도서관에 들러 역사에 관한 책을 몇 권 빌려서 저녁 무렵에 집으로 천천히 걸어 돌아왔습니다.
finnish: Tänään sää oli niin kaunis, että kävelimme ystävien kanssa läheisessä puistossa ja lainasimme sitten kirjastosta muutaman historiateoksen, jotka aiomme lukea viikonloppuna kotona kaikessa rauhassa, ellei sukulaisia tule yllättäen kylään.
