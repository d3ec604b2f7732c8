"""The words that make a query a question, and say nothing of its subject."""

from collections.abc import Collection, Iterable

from indexer.analysis.words import terms

QUESTION_MARKS = ("?", "？", "؟")
# Question words, pronouns and auxiliary verbs. Articles and prepositions are common words (see `wordlists`).
_LISTS = {
    "de": "bin bitte darf gibt habe haben hat ich kann können man mein meine meinem meinen meiner mich mir muss "
    "sich sind soll wann war waren warum was welche welchem welchen welcher welches wem wen wer werden weshalb "
    "wie wieso wird wo wofür woher wohin womit wurde wurden",
    "en": "am are be been can could did do does has have how i if is it its me much many must my our please "
    "should there this us was we were what when where which who whom whose why will would you your",
    "es": "cómo como cuál cuáles cual cuándo cuando cuánta cuántas cuánto cuántos debo dónde donde era es está "
    "están fue fueron hago hay me mi mis puede puedo qué que quién quiénes quien se son tengo yo",
    "fr": "ai ce combien comment dois est faire faut il j je ma me mes mon où peut peux pourquoi puis qu quand "
    "que quel quelle quelles quels qui quoi sont",
    "he": "איזה איזו איך איפה אילו אני אפשר האם היכן יש כיצד כמה למה מדוע מה מי מתי שלי",
    "hi": "कब कहाँ कहां कितना कितनी कितने किस किसके किसने किसे कैसे कौन क्या क्यों था थी थे मुझे मेरा मेरी मैं है हैं",
    "it": "che chi come cosa devo dove faccio ho io mi mia mie miei mio perché posso può qual quale quali quando "
    "quanta quante quanti quanto si sono",
    "nl": "ben er heb heeft hoe hoeveel ik is kan kun mag me mij mijn moet waar waarom wanneer wat welk welke wie "
    "zijn",
    "pt": "como devo é está eu faço foi me meu meus minha minhas onde pode porque posso quais qual quando quanta "
    "quantas quanto quantos que quem são se tenho",
    "ru": "где зачем как какая какие какое какой когда кто куда ли мне могу мое моё можно мой моя откуда почему "
    "сколько что я",
    "zh": "为什么 什么 什麼 何时 可以 吗 呢 哪 哪个 哪些 哪里 嗎 多少 如何 "
    "怎么 怎样 怎麼 我 是 是否 的 了 請問 请问 誰 谁",
}
_WORDS = {language: frozenset(words.split()) for language, words in _LISTS.items()}


def question_words(words: Collection[str], languages: Iterable[str]) -> frozenset[str]:
    """Those of the index's `languages`, and of a language that has two of the query's `words` on its list.

    No more are taken, since one language's question word is another's noun: German `war`, Italian `dove`.
    """
    likeliest = max(_WORDS.values(), key=lambda listed: len(listed.intersection(words)))
    own = likeliest if len(likeliest.intersection(words)) > 1 else frozenset()
    return own.union(*(_WORDS.get(language, ()) for language in (*languages, "zh")))


def is_question(query: str, languages: Iterable[str]) -> bool:
    """Whether it has three words or more, and begins with a question word or ends in a question mark."""
    words = terms(query)
    if len(words) < 3:
        return False
    return query.rstrip().endswith(QUESTION_MARKS) or words[0] in question_words(words, languages)
