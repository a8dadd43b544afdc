"""The keywords and URLs of the synthetic search log. Every host is under a reserved domain."""

from itertools import cycle, islice

from generators.cells import Cells, table

# The most searched keywords, commonest first, each with the site that is its first result.
_KEYWORDS_AND_SITES = """
    百度:search 电影:films 天气预报:weather 小游戏:games 火车票:trains 新闻:news 地图:maps
    在线翻译:translate 音乐:music 邮箱:mail 小说:novels 电视剧:series 快递查询:parcels
    www.example.com:www 万年历:calendar 菜谱:recipes 团购:deals 招聘:jobs 汽车:cars 股票:stocks
    元旦祝福语:greetings 输入法:typing 机票:flights 笑话:jokes 动画片:cartoons 星座:stars
    手机:phones 租房:homes 字典:dictionary 篮球:basketball 壁纸:wallpaper 公交查询:buses
    www.example.org:portal 象棋:chess 浏览器:browser 年终总结:essays 足球:football 汇率:rates
    儿歌:songs 成语:idioms 旅游:travel 唐诗三百首:poems 邮政编码:postcodes 计算器:calculator
    春节放假安排:holidays 英语四级:english 驾校:driving 图书馆:library 围棋:go 十字绣:crafts
"""
_POPULAR = dict(entry.split(":") for entry in _KEYWORDS_AND_SITES.split())

# What the lab's jobs look for: the keywords, and how many of 5,000,000 rows have one of them.
TOPICS = {
    ("仙剑奇侠传", "仙剑奇侠传三", "仙剑奇侠传5攻略", "仙剑奇侠传 下载", "仙剑奇侠传主题曲"): 1330,
    ("仙剑奇侠", "仙剑奇侠5", "仙剑奇侠 音乐"): 90,
    ("赶集网", "北京赶集网", "赶集网招聘", "赶集网 租房"): 1250,
}

POPULAR_URLS = table(f"http://{site}.example.com/" for site in _POPULAR.values())
NAMED_KEYWORDS = [*_POPULAR, *(keyword for topic in TOPICS for keyword in topic)]


def _slot(*choices: tuple[str, int]) -> Cells:
    """256 cells for one byte to pick from: so many filled from each list of words, the rest empty.

    An underscore stands for a space.
    """
    words = [word for text, cells in choices for word in islice(cycle(text.split()), cells)]
    return table([word.replace("_", " ") for word in words] + [""] * (256 - len(words)))


_PLACES = """北京 上海 广州 深圳 天津 重庆 杭州 南京 武汉 成都 西安 长沙 郑州 济南 青岛 大连 沈阳
    苏州 厦门 福州 昆明 合肥 南昌 太原 兰州 贵阳 南宁 海口 宁波 无锡 洛阳 桂林"""
_NAME_CHARACTERS = " ".join(
    "春夏秋冬东南西北山水江河湖海云雨风雪星月日光金银玉石松竹梅兰菊荷桃柳枫桐红橙黄绿青蓝紫白"
    "安宁和平康乐福祥瑞嘉美华新明清远长永恒丰盛兴隆泰顺达通宏博文雅思悦欣怡晨阳林森泉溪峰岭原"
    "田园城桥帆鹤燕鹿龙凤麟锦绣彩虹朝霞露晴岚川洲湾港岛芳草叶禾麦茗香诗书琴画"
)
_SUBJECTS = """酒店 小学 中学 大学 医院 公园 花园 广场 超市 书店 餐厅 茶馆 家具 电器 手机 相机 汽车
    服装 童鞋 手表 蛋糕 火锅 面馆 小说 歌曲 游戏 动漫 乐队 剧场 球队 银行 物流 装修 地板 窗帘 空调
    冰箱 电脑 软件 论坛 杂志 日报 古镇 温泉 农场 车站 机场 大厦 公寓 驾校 琴行 画室 花店 牛奶 绿茶
    瓷器 灯具 文具 玩具 单车 吉他 钢琴 盆景 围巾"""
_QUESTIONS = """电话 地址 价格 图片 官网 下载 招聘 简介 视频 地图 评价 团购 排名 攻略 大全 怎么样
    在哪里 多少钱 好不好 怎么走 营业时间 最新消息 在线观看 哪家好"""
_MODELS = " ".join(
    [*(f"{number}" for number in range(100, 1000, 23)), "2011 2012 mp3 dvd pdf ppt txt wifi"]
)
KEYWORD_SLOTS = [
    _slot((_PLACES, 64)),
    _slot((_NAME_CHARACTERS, 256)),
    _slot((_NAME_CHARACTERS, 256)),
    _slot((_NAME_CHARACTERS, 96)),
    _slot(("_", 21)),
    _slot(("电影", 7), (_SUBJECTS, 249)),
    _slot((_MODELS, 146)),
    _slot((_QUESTIONS, 114)),
]

_SYLLABLES = " ".join(
    start + end for start in "bcdfghlmnpstwyz" for end in ("a", "e", "i", "u", "an", "ao", "en")
)
_NUMBERS = " ".join(str(number) for number in range(256))
URL_SLOTS = [
    _slot(("http://www.", 160), ("http:// http://bbs. http://news. http://blog.", 96)),
    _slot((_SYLLABLES, 256)),
    _slot((_SYLLABLES, 256)),
    _slot((".example/", 128), (".example.com/", 128)),
    _slot(("view/ article/ item/ thread/ news/ doc/ wiki/ video/ list/ 2011/ topic/", 256)),
    _slot((_NUMBERS, 256)),
    _slot((_NUMBERS, 256)),
    _slot((".html .html .htm .shtml .php / ?page=2", 224)),
]
