"""The words by which a site's own lines are known. That a line recurs is not enough: so do the
closing words of a verdict, a product's specifications and the last line of a worked answer."""

import re

_ENGLISH = r"""
    all\ rights\ reserved | copyright\ (?:\(c\)|\d{4}) | privacy\ (?:policy|notice|statement)
  | terms\ (?:of\ (?:use|service)|(?:and|&)\ conditions)
  | (?:may|must)\ not\ be\ (?:published|reproduced|republished)
  | (?:this|our)\ (?:web\ ?site|blog|newsletter|newsroom|journalism|readers) | our\ site
  | this\ site\ (?:uses|stores|contains|requires|is\ (?:not|protected|for|supported))
  | (?:we|site)\ uses?\ cookies | (?:accept|allow|reject|manage|use\ of)\ (?:all\ )?cookies
  | cookie\ (?:policy|settings|preferences|notice)
  | (?:enable|turn\ on)\ javascript | your\ browser\ (?:does\ not|is|to) | ad\ ?blocker
  | subscribe\ (?:now|today|here|for|to\ (?:our|my|the\ \w+\ newsletter)) | ^\W*subscribe\W*$
  | sign\ up\ (?:now|today|here|for|to) | your\ inbox | your\ email\ address\ will
  | (?:log|sign)\ ?in\ to\ (?:comment|reply|continue|read|post|leave)
  | must\ be\ logged\ in\ to\ post
  | (?:follow|like|contact|support|email|call)\ us | (?:find|join)\ us\ on
  | become\ a\ (?:member|patron)
  | share\ (?:this|on|via) | (?:click|tap)\ here | thank(?:s|\ you)\ for\ (?:reading|visiting)
  | (?:leave|post|add)\ a\ (?:comment|reply)\W*$ | comments\ are\ closed | in\ the\ comments
  | (?:like|liked|enjoy|enjoyed)\ this\ (?:article|post|story) | download\ our
  | this\ (?:article|post|story|page)\ (?:was\ (?:originally|first|last)|first\ appeared|helpful)
  | affiliate\ (?:links?|commission) | earn\ a\ (?:small\ )?commission
  | (?:views|opinions)\ expressed | not\ (?:financial|investment|legal|medical)\ advice
  | skip\ to\ (?:main\ )?(?:content|navigation) | back\ to\ top | proudly\ powered\ by
  | powered\ by\ (?:wordpress|blogger|discuz|phpbb|vbulletin|shopify)
  | ^\W*(?:advertisement|sponsored(?:\ content)?|read\ more|continue\ reading
      |related\ (?:articles|posts|stories)|you\ (?:may|might)\ also\ like)\W*$
"""
_CHINESE = r"""
    版[权權](?:所有|[声聲]明) | 版[权權][为归為歸].{1,20}[有] | (?:免[责責]|作者)[声聲]明
  | [转轉][载載][请請须需] | (?:不得|禁止|严禁|嚴禁|谢绝|请勿).{0,6}[转轉][载載发發]
  | 本(?:网站|網站|网(?![络点卡])|站(?:内容|所有|文章|不)|公众号|平台)
  | [仅僅]代表作者 | 文责自负
  | ^\W*(?:责任|責任|值班)?(?:编辑|編輯|责编)\s*[:：]
  | ^\W*(?:本文|文章)?[来來]源\s*[:：]\s*\w{1,12}[网網报報社]\W*$
  | (?:扫码|扫描.{0,6}二维码|扫一扫|长按).{0,8}(?:关注|下载|分享|订阅)
  | (?:欢迎|敬请|请)(?:关注|订阅)
  | [关關]注我[们們] | [联聯][系繫]我[们們] | 分享到 | [点點][击擊](?:这里|這裡|此处|进入|查看|阅读)
  | 免费咨询 | 拨打热线 | (?:投资|入市)[需须]谨慎 | ICP[备備证] | 公网安备
  | [隐隱]私[权權]?政策
  | 返回(?:[顶頂]部|首[页頁]|搜狐) | 上一[页頁].{0,200}下一[页頁] | 更多精彩
  | ^\W*(?:[广廣]告|相[关關](?:新[闻聞]|[阅閱][读讀]|文章|推荐)|猜你喜欢)\W*$
"""
# For each language: rights, privacy, this site, newsletters, following and sharing.
_OTHERS = r"""
    alle\ rechte\ vorbehalten | datenschutzerklärung | (?:diese|unsere)r?\ web(?:site|seite)
  | newsletter\ abonnieren | unseren\ newsletter | folgen\ sie\ uns | artikel\ teilen
  | tous\ droits\ réservés | politique\ de\ confidentialité | notre\ (?:site|newsletter)
  | ce\ site\ (?:web|utilise) | abonnez-vous | suivez-nous | partager\ (?:sur|cet)
  | derechos\ reservados | política\ de\ privacidad | (?:este|nuestro)\ sitio\ web | suscríbete
  | síguenos | compartir\ en | direitos\ reservados | (?:este|nosso)\ site
  | siga-nos | assine\ (?:a\ )?nossa
  | diritti\ riservati | riproduzione\ riservata | questo\ sito | iscriviti\ alla | seguici
  | alle\ rechten\ voorbehouden | (?:deze|onze)\ (?:website|nieuwsbrief) | volg\ ons
  | prawa\ zastrzeżone | polityk\w\ prywatności | hakk?l?a?r?ı\ saklıdır | gizlilik\ politikası
  | hak\ cipta\ dilindungi | kebijakan\ privasi | bản\ quyền\ thuộc | chính\ sách\ bảo\ mật
  | все\ права\ защищены | политик\w+\ конфиденциальности | (?:этот|наш\w*)\ сайт | подписывайтесь
  | 無断(?:転載|複製) | プライバシーポリシー | 当サイト | この記事をシェア
  | 무단\ ?(?:전재|복제) | 개인정보\ ?처리방침 | 구독하 | สงวนลิขสิทธิ์ | นโยบายความเป็นส่วนตัว
  | الحقوق\ محفوظة | سياسة\ الخصوصية | تابعونا | सर्वाधिकार\ सुरक्षित | गोपनीयता\ नीति
"""
# An address with a path is a reference. One without is a site that names itself.
_ANY = r"© | (?<![/\w.])www\.[a-z0-9.-]++(?!/\w)"
# A phrase in Latin letters starts a word: "recall us" is not "call us".
_NOTICE = re.compile(
    rf"(?<![a-z])(?:(?:{_ENGLISH})(?![a-z])|{_OTHERS})|{_CHINESE}|{_ANY}", re.X | re.I
)
_NAVIGATION = re.compile(
    r"""\W*(?:home(?:\ ?page)?|about\ us|contact(?:\ us)?|(?:log|sign)\ ?(?:in|up)|(?:main\ )?menu
      |site\ ?map|my\ account|subscribe|newsletter|privacy(?:\ policy)?|facebook|twitter|instagram
      |(?:网站|網站)?首[页頁]|[关關][于於]我[们們]|[联聯][系繫]我[们們]|登[录錄入]|网站地图|加入收藏
      |startseite|impressum|kontakt|accueil|mentions\ légales|inicio|início|contacto|contato
      |chi\ siamo|contatti|strona\ główna|ana\ ?sayfa|beranda|trang\ chủ|главная|контакты
      |ホーム|お問い合わせ|ログイン|홈|로그인|หน้าแรก|الرئيسية|होम)\W*""",
    re.X | re.I,
)
_BETWEEN_LINKS = re.compile(r"\s*[|｜·•>»›]\s*|\s+[-/]\s+")


def is_notice(text: str) -> bool:
    """Whether the site speaks of itself or to its visitor, or this is a menu on one line."""
    links = _BETWEEN_LINKS.split(text)
    return bool(_NOTICE.search(text)) or (len(links) > 2 and any(map(is_navigation, links)))


def is_navigation(label: str) -> bool:
    return bool(_NAVIGATION.fullmatch(label))
