"""What the judge knows of words: general English, and a few words of other languages."""

from functools import lru_cache

from doxa.text.terms import stem

_SYNONYMS = """
    need/require start/begin/commence end/finish big/large/huge/giant/enormous biggest/largest
    small/little/tiny buy/purchase allow/permit forbid/prohibit/ban/disallow/forbidden
    mandatory/compulsory/obligatory founded/establish afraid/scared/frightened live/reside
    keep/retain delete/remove quick/fast quickly/rapidly child/kid mother/mum/mom father/dad
    television/tv bicycle/bike car/automobile phone/telephone favourite/favorite colour/color
    grey/gray centre/center licence/license programme/program maximum/max minimum/min
    repository/repo database/db configuration/config application/app directory/folder
    production/prod documentation/docs postgres/postgresql
    authentication/auth main/primary
    temporary/temp roughly/approximately kubernetes/k8s happen/occur
    allergic/allergy employee/staff near/close-to choose/select/pick show/display sofa/couch
"""
_SENSES = {
    stem(word): stem(group.partition("/")[0])
    for group in _SYNONYMS.split()
    for word in group.split("/")
}


@lru_cache(maxsize=20_000)
def sense(word: str) -> str:
    """The same for a word's forms, and for its plain synonyms."""
    return _SENSES.get(stem(word), stem(word))


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def _senses(listed: str) -> frozenset[str]:
    return frozenset(map(sense, listed.split()))


DEFINITE = _words("the this that these those")
INDEFINITE = _words("a an some several many few another")
POSSESSIVES = {"my": "i", "our": "we", "your": "you", "his": "he", "her": "she", "their": "they"}
PRONOUNS = {"me": "i", "us": "we", "him": "he", "them": "they", "its": "it"} | {
    word: word for word in _words("i we you he she it they")
}
PERSONS = frozenset({*PRONOUNS.values(), "user"})
COPULAS = _words("is are am was were be been being = :")
AUXILIARIES = COPULAS | _words("has have had do does did")
MODALS = _words("will would shall must should can could may might")
OBLIGING = _words("shall must should")
ALLOWING = _words("can could may might")
PREPOSITIONS = _words("""
    of in on at to for with by from as into onto about via per than through across around along
    against among between during within towards toward until till since using upon
""")
PLACINGS = _words("""
    before after above below over under inside outside behind near far beside beneath
    up down off out
""")
"""Prepositions that say something of their own."""
CONDITIONS = _words("if when whenever unless while because although once where so")
RELATIVES = _words("that which who whom whose")
JOINS = _words("and but or , ; then")
NEGATIONS = _words("""
    not never no none nobody nothing noone neither nor without
    nicht kein keine keinen keinem keiner nie pas jamais nunca não non niet geen не 不 没
""")
CEASING = _senses("stop quit cease avoid refuse")
"""Verbs that negate the verb after them."""
LIMITS = _words("""
    only all any every each most exactly strictly always sometimes usually rarely often both
""")
UNIVERSAL = _words("all any every each always")
"""These go without saying."""
FILLERS = _words("""
    there ever just really very please currently still itself themselves ne
""")
ADDING = _words("also too additionally another auch también aussi 也 还")
CHANGED = _words("""
    now nowadays instead anymore henceforth actually
    jetzt nun inzwischen mittlerweile ahora ya maintenant désormais agora adesso ora nu теперь 现在
""")
FOREIGN = _words("""
    der das den dem ein eine einen ist sind und mit auf im für von ich wir mein meine unser
    el la los las una es está están y en del mi nuestro nuestra por para
    le les une est sont et du des je nous mon ma notre dans sur à
    il di che è della um uma são não het een zijn
""")
"""Small words that show a text not to be English."""
PASSING = _words("yesterday today tonight tomorrow ago")

# From here on, the lists hold senses.
CHANGES = _senses("""
    move relocate migrate switch change rename rebrand replace update upgrade downgrade bump raise
    increase grow rise lower reduce decrease cut drop fall shrink extend shorten postpone delay
    reschedule push transfer reassign promote become turn revise correct swap convert rewrite port
    double halve trade join leave revert restore escalate demote
""")
"""In the past tense, these tell of a new state."""
DISPLACES = _senses("replace leave quit drop abandon ditch swap trade sell cancel succeed retire")
"""In the past tense, their object is what held before."""
PLACES = _senses("live reside locate base host run stay stand sit store keep park be meet hold")
SERVING = _senses("listen serve bind use")
HOMES = _senses("live reside locate base headquarter")
SUCCEEDS = {
    **dict.fromkeys(_senses("move relocate migrate"), PLACES),
    sense("transfer"): PLACES | _senses("work go attend own"),
    **dict.fromkeys(_senses("rename rebrand"), _senses("call name be")),
    **dict.fromkeys(_senses("join"), _senses("work employ")),
    **dict.fromkeys(_senses("rewrite port"), _senses("write implement")),
}
"""The relations to which a change gives a new value."""

ONE_VALUED = _senses("""
    live reside locate base headquarter call name title cost weigh start begin end finish expire
    close open last set schedule due prefer default marry happen occur equal pin license host
    store point listen
""")
"""With the same subject and preposition, a second value replaces the first."""
ONE_AT_A_TIME = _senses("drive report work employ run write build deploy manage own lead pay")
"""Likely to be one-valued, though not always."""
ONCE = _senses("born die founded create invent graduate bury launch release")
HELD_BY_ONE = _senses("own lead manage head chair direct captain maintain run oversee charge")
"""A second subject replaces the first."""
NEEDING = _senses("use need require want")
"""One-valued for a stated purpose."""
MANY_VALUED = _senses("""
    like love enjoy hate dislike support accept speak know include contain depend rely import
    export offer sell provide allow visit travel block subscribe contribute integrate connect talk
    collect follow handle cover serve ship compete partner collaborate volunteer donate
    invest specialise specialize belong apply operate publish expose emit send notify alert test
    buy suffer check advertise skip ignore learn study hire
    read watch train look search save try practise practice teach mentor
    allergic intolerant interested friend fond afraid scared good bad fluent available compatible
    responsible member certified eligible familiar skilled experienced keen sensitive exempt
    part customer client fan supplier access translate sister brother cousin colleague son
    daughter uncle aunt niece nephew hobby dog cat pet child neighbour dependency feature
""")
ATTRIBUTES = _senses("""
    name title colour language version format branch theme mode level status state type kind
    priority policy strategy model owner address email location zone timezone region font editor
    shell style method provider backend driver engine password username code key role job goal
    default favourite preferred current primary main official only sole
""")
"""A subject with one of these has one value."""
LIGHT = _senses("happen set get go take exist use make do located called format way new value")
"""These add nothing when only one statement has them."""
BOUNDS = _senses("maximum minimum")
STANCES = _senses("like dislike love hate allow forbid include exclude enable disable work")
"""Verbs that cannot hold together with their opposites."""
NUMBERED = _senses("""
    port version level tier room floor desk gate seat extension channel size severity
    priority grade
""")
"""A thing has one of these at a time, unlike the tickets and notes that are also numbered."""
IN_CHARGE = _senses("charge call duty responsible")
SETTINGS = _senses("""
    production prod staging stage development dev test testing sandbox ci local qa preview
    linux windows macos mac android ios web mobile desktop chrome firefox safari edge ubuntu
    morning afternoon evening night weekday weekend summer winter spring autumn home work
    breakfast lunch dinner
""")
"""Circumstances. A statement about one says nothing of another."""

VERBS = (
    CHANGES - {"port"}
    | DISPLACES
    | CEASING
    | NEEDING
    | (PLACES | ONE_VALUED | ONE_AT_A_TIME | ONCE | HELD_BY_ONE) - _senses("due base title charge")
    | _senses("""
    accept add address agree alert allow answer appear apply approve archive arrive ask assign
    attend authenticate back bake belong bill block book break bring buy cache carry catch charge
    check choose clean climb collect come commit communicate compete compile compress connect
    consume contact contain contribute cook copy count cover crash cycle decide delete deliver
    depend describe disable dislike display donate download draw drink eat edit email emit enable
    encrypt enjoy enter execute exist expect export expose fail feed feel fetch find fire fix flag
    fly follow forbid format forward generate get give go handle hash hate help hire hit ignore
    import include index install integrate invest invoice jump know land learn lend let like limit
    lint list listen load lock log look lose love make match mean mention merge miss monitor mount
    notify offer operate order owe paint parse pass perform pick plan play poll post practice
    practise prevent print process produce provide publish pull put reach read receive record
    refresh reject rely remain remember remind
    remove render renew rent reply request reset respond restart
    retain retry return review ride roll rotate route save say scale see send serve share ship
    show sign sing skip sleep smoke speak spend squash study submit subscribe supply support swim
    sync take talk target teach tell test think throw track train travel treat trigger try upload
    validate verify visit volunteer wait wake walk watch wear win
    """)
)

_EXCLUSIVE = """
    on/off true/false yes/no enable/disable allow/forbid/deny/block accept/reject approve/reject
    include/exclude optional/mandatory optional/need public/private/internal open/close/merge
    pass/fail succeed/fail work/break fix/break up/down online/offline start/stop start/end
    win/lose buy/sell love/hate like/hate/dislike love/dislike
    increase/decrease raise/lower add/delete show/hide
    before/after above/below over/under inside/outside in/out indoors/outdoors front/behind
    near/far close/far left/right top/bottom north/south/east/west first/last early/late
    high/medium/normal/low big/small long/short tall/short wide/narrow thick/thin deep/shallow
    heavy/light dark/light hot/warm/cold wet/dry full/empty quick/slow old/new old/young
    good/bad best/worst better/worse happy/sad easy/hard easy/difficult hard/soft strong/weak
    rich/poor cheap/expensive free/pay free/busy clean/dirty loud/quiet safe/dangerous alive/dead
    awake/asleep present/absent same/different more/less more/fewer maximum/minimum major/minor
    male/female manual/automatic manually/automatically synchronous/asynchronous sync/async
    parallel/serial/serially/sequential/sequentially ascending/descending static/dynamic
    local/remote remote/hybrid/onsite remotely/onsite internal/external temporary/permanent
    formal/casual brief/detailed concise/verbose/detailed short/detailed metric/imperial
    tab/space single/marry/divorce/engage/widow vegan/vegetarian/pescatarian stable/flaky
    experimental/alpha/beta/stable/deprecate business/economy alone/together
    current/past/future exact/approximate active/pause/suspend/cancel/archive/deprecate
    pending/approve/reject/cancel/complete draft/final/publish open/resolve/fix pay/overdue
    confirm/cancel support/deprecate healthy/degrade/down sit/stand/lie day/night
    red/orange/yellow/green/blue/purple/pink/brown/black/white/grey/silver/gold/beige
    debug/info
"""
EXCLUSIVE = [_senses(group.replace("/", " ")) for group in _EXCLUSIVE.split()]
"""A thing is only one of each group at a time."""

UNDOING = ("un", "in", "im", "il", "ir", "dis", "non", "de")
"""Prefixes that make a word's opposite."""
