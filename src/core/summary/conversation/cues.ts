/** Matches any of these phrases. `*` stands for any ending, and scripts without spaces need no edge of a word. */
function anyOf(spaced: string[], unspaced: string): RegExp {
  const phrases = spaced.join("|").replaceAll("*", "\\p{L}{0,8}").replaceAll("'", "['’]?");
  return new RegExp(`(?<![\\p{L}\\p{M}])(?:${phrases})(?![\\p{L}\\p{M}])|${unspaced}`, "u");
}

const LASTING = anyOf(
  [
    "always|never|whenever|every time|each time|from now on|going forward|in future|^in the future|by default|as a rule|remember that|keep in mind|call me",
    "immer|niemals|nie|stets|ab jetzt|ab sofort|künftig|in zukunft|merk dir|toujours|jamais|désormais|dorénavant|chaque fois|à l'avenir",
    "siempre|nunca|jamás|de ahora en adelante|a partir de (?:ahora|agora)|cada vez que|recuerda que|sempre|jamais|de agora em diante|d'ora in poi|non \\p{L}{2,15} mai",
    "altijd|nooit|voortaan|alltid|aldrig|aldri|altid|aina|koskaan|zawsze|nigdy|od teraz|vždy*|nikdy|mindig|soha|mereu|niciodată|her zaman|asla|bundan sonra|daima",
    "всегда|никогда|впредь|отныне|запомни|завжди|ніколи|відтепер|πάντα|ποτέ|selalu|jangan pernah|mulai sekarang|luôn|đừng bao giờ|từ giờ",
    "دائم*|دائمًا|دائماً|أبد*|من الآن|همیشه|هرگز|תמיד|לעולם|מעכשיו|हमेशा|कभी|अब से",
  ],
  "总是|總是|永远|永遠|始终|始終|一律|每次|以后|以後|今后|今後|从现在|從現在|记住|記住|必ず|常に|いつも|絶対に|これから|항상|절대|앞으로|언제나|เสมอ|ต่อไปนี้",
);

const LIKING = anyOf(
  [
    "prefer*|prioriti[sz]* [^,?]{1,80} over|favou?r(?:s|ed|ing|ites?)?|(?:i|we) (?:\\p{L}{2,9}ly |do |don't |do not )?(?:like|love|enjoy|value|avoid)|loves|likes|hates?|dislikes?|can't stand|'d rather|would rather|rather than|fan of",
    "bevorzug*|lieber|am liebsten|lieblings*|ich (?:mag|liebe|hasse)|préf[éè]r*|j'aime|j'adore|je n'aime|déteste|prefier*|prefir*|me gustan?|me encantan?|odio|favorit[oa]s?|gosto de|adoro|odeio|mi piac*",
    "liever|voorkeur|föredrar|foretr[eæ]kker|wolę|lubię|tercih*|sever*im|предпочита*|люблю|любим*|нрав[ия]тся|ненавижу|подобається|suka|thích|أفضل|أحب|أكره|ترجیح|מעדי[ףפ]*|אוהב*|पसंद",
  ],
  "喜欢|喜歡|偏好|讨厌|討厭|宁愿|寧願|好き|好み|嫌い|苦手|좋아하|좋아해|선호|싫어|ชอบ",
);

const LIFE = anyOf(
  [
    "al+erg*|alérg*|intoleran*|vegan*|v[eé]g[eé]tari*|diabet*|birthday|my name|(?:i|we) (?:live|work|moved|grew up|was born)|i(?:'m| am) an?",
    "my (?:wife|husband|partner|son|daughter|kids|children|mother|mum|mom|father|dad|sister|brother|dog|cat|address|job)",
    "ich (?:wohne|lebe|arbeite|heiße)|meine? (?:frau|mann|sohn|tochter)|geburtstag|j'habite|je m'appelle|ma (?:femme|fille)|mon (?:mari|fils)",
    "vivo (?:en|a)|me llamo|mi (?:espos|hij)[oa]|moro em|meu nome|abito|mi chiamo|ik woon|mieszkam|живу|меня зовут|аллерг*|алерг*|alerj*|حساسية|اسمي",
  ],
  "过敏|過敏|我住|我叫|生日|アレルギー|住んで|誕生日|알레르기|살아요|살고 있",
);

const FORBIDDING = anyOf(
  [
    "^(?:please,? )?(?:do not|don't|stop|avoid|only|no more)|must not|bitte (?:nicht|keine?)|^keine?|^ne \\p{L}{2,15} pas|^não|^non|^не|^jangan|^đừng|^لا",
  ],
  "不要|不可以|不准|禁止|ないで|지 마|ห้าม",
);

const CHANGE = anyOf(
  [
    "instead|actually|no longer|any ?more|after all|changed my mind|forget|scratch that|stattdessen|nicht mehr|doch|vergiss|plutôt|finalement|oublie",
    "ya no|en vez de|en lugar de|olvida|em vez de|esquece|invece|niet meer|больше не|вместо|теперь|забудь|artık",
  ],
  "改成|改为|改為|改用|不再|やっぱり|代わりに|대신|이제",
);

const PROMISE = anyOf(
  [
    "noted|understood|got it|(?:'ll|will) (?:remember|always|never|make sure|keep)|i'll (?:remember|always|never|make sure|keep)|from now on|going forward",
    "verstanden|gemerkt|notiert|merke|noté|compris|entendido|anotado|recordaré|capito|begrepen|zapamiętam|anladım|понял*|запомн*|учту",
  ],
  "记住|記住|记下|記下|明白|了解|承知|覚えて|알겠|기억",
);

/**
 * What the words of a sentence hint at. The lists cannot cover every language or phrase, so they are only one of the
 * signs that `findStanding` weighs.
 */
export function readCues(sentence: string) {
  const text = sentence.toLowerCase().replace(/^[-*•\d.) ]{1,6}/, "");
  const lasting = text.search(LASTING);
  return {
    lasting: lasting >= 0,
    opensWithLasting: lasting === 0,
    liking: LIKING.test(text),
    life: LIFE.test(text),
    forbidding: FORBIDDING.test(text),
    change: CHANGE.test(text),
  };
}

/** Whether these words of a reply promise to keep something in mind. */
export const promises = (words: string): boolean => PROMISE.test(words.toLowerCase());
