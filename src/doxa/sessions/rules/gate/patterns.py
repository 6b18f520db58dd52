"""The turns of phrase that the gate looks for. General English, matched from a piece's start."""

import re


def _opens(pattern: str) -> re.Pattern[str]:
    """A space stands for itself, and a line break with its indent for nothing."""
    joined = re.sub(r"\n *", "", pattern)
    return re.compile(rf"(?:{joined})(?!\w)", re.IGNORECASE)


def _holds(pattern: str) -> re.Pattern[str]:
    return _opens(rf".*?(?<!\w)(?:{pattern})")


_ADV = r"""(?:(?:also|already|just|now|still|really|recently|currently|finally|actually|usually
    |mostly|only|generally|normally|strongly|much|absolutely|all|both|even|definitely) ){,2}"""
_WHEN = r"(?:(?:in|on|for|at|since|last|after|as|before|when|whenever|if) [^,]{1,60}, )?"
_WE = rf"{_WHEN}(?:(?:my \w+|\w+) and )?(?:i|we|the team)"
_DID = rf"{_WE}(?:'ve| have| has| had)? {_ADV}"
_AM = rf"{_WE}(?:'m|'re| am| are|'ve been| have been) {_ADV}"
_SUBJECT = r"(?:(?!(?:i|we|you|to|that|which|if|when|how|what)\b)[^\s,:]++ ){1,7}?"
_STATES = r"""(?:is|are|has|have|isn't|aren't|does(?:n't| not)|can(?:not|'t)|will be|uses?|runs?
    |lives?|works?|listens?|requires?|needs|depends?|stores|supports|expires?|owns|leads|manages
    |maintains|handles|holds|costs|takes|starts|ends|closes|opens|returns|reads|writes|serves
    |deploys|ships|targets|defaults|points|expects|accepts|allows|contains|belongs|prefers|likes
    |loves|hates|speaks|studies|teaches|reports|goes|meets|sends|retries|rotates|sits|comes
    |(?:was |were )?(?:moved|renamed|changed|switched|replaced|born)|joined)"""
_DEEDS = r"""(?:add|build|change|check|clean|commit|compare|continue|convert|create|debug|delete
    |deploy|describe|do|edit|ensure|explain|find|fix|generate|give|go|help|implement|install|keep
    |list|look|make|merge|move|open|print|provide|push|put|read|refactor|remove|rename|replace
    |restart|revert|review|rewrite|run|see|send|set|show|start|stop|suggest|summari[sz]e|take|tell
    |test|try|undo|update|use|verify|write)"""

# What bars a piece, whatever else it says.
QUESTION = _opens(r""".*[?？]["')]*$
    |(?:how|what|why|where|which|who)(?:'s| is| are| do| does| did| can| should| would| about| to)
    |(?:can|could|would|will|should|does|did|is|are|am) (?:you|i|we|it|there|the|this|that|my)
    |(?:do|have) (?:you|i|we)""")
CHATTER = _opens(rf"""thanks?|sorry|hello|hi|good (?:luck|morning|night|idea|point|catch)|sounds
    |looks|(?:glad|happy|nice|great) to|never ?mind|no (?:problem|worries)|feel free|hope|wow
    |(?:don't|do not|never) (?:worry|hesitate|bother|give up|be|get|forget|know|think|let any\w+)
    |always (?:happy|glad|good|here|nice)|i(?:'ll| will) (?:never forget|always (?:be|remember))
    |i(?:'m| am) {_ADV}(?:so )?(?:glad|sorry|happy|here|back|done|ready|fine|good|grateful)
    |i {_ADV}(?:appreciate|see|agree|understand|hope|apologi[sz]e|mean|bet|get it)
    |(?:i|we) {_ADV}(?:like|love) (?:the (?:idea|sound|suggestion|way)|how|your|what)
    |i(?:'m| am) (?:just )?(?:asking|kidding)
    |my (?:bad|pleasure|mistake|apologies|question|point|guess)""")
NARRATION = _opens(r"""let me|let's(?! (?:go with|stick|always|never|standardi[sz]e))
    |(?:now|next|first|then),? (?:i|we|let)|here(?:'s| is| are)?|below|todo|done|next(?: steps?)?:
    |i(?:'ll| will|'m going to| am going to)(?! (?:go with|stick (?:with|to)|always|never))
    |(?:i(?:'ve| have)? (?:\w+ly |also |just |already )?)?(?:updated|checked|ran|tried|looked|edited
        |read|noticed|tested|reviewed|fixed|attached|pasted|included|provided|written|wrote)
        (?!-|.*\b(?:root cause|caused by))
    |(?:added|created|removed|implemented|finished|started|\w+ing) (?:the|a|an|some|on|to|at)""")
DANGLING = _opens(r"""(?:it|its|they|their|he|she|his|her|these|those|that|which|both|such|there
        |otherwise|then|because|either|same|the (?:former|latter|same|other|above|rest|result)
        |the (?:function|method|class|file|page|button|line|test|script|value) (?:is|has|returns))
    |(?:\S++ ){,4}(?:it|them|him|these|those)(?! (?:when|if|days))
    |(?:\S++ ){,6}(?:of|about|with) (?:it|them)
    |(?:\S++ ){,5}(?:to|of|in|with|about) that
    |(?:\S++ ){,8}this(?! (?:project|repo|repository|codebase|team|company|app|year|month))
    |(?:\S++ ){,7}(?:that|there|so|ones?|fan|fan too)\W*$|.*:$
    |.*\b(?:the following|anything else|as follows|like this
        |(?:shown|code|example|see) (?:above|below)
        |(?:that|this|the first|the second|the other) (?:one|option|approach|way|idea)
        |option (?-i:[A-D1-4])|you(?:'ve)? (?:suggested|mentioned|provided|said|gave))""")
SUPPOSING = _opens(r"""suppose|assum(?:e|ing)|imagine|say|maybe|perhaps|what if|given|e\.g
    |for (?:example|instance)|example|like|specifically|especially|including|considering""")
ADVICE = _holds(r"""you|your|consider|make sure|be sure|ensures?|it's (?:important|best|a good)
    |(?:is|are) (?:\w++ )?(?:important|essential|crucial|key|vital|useful|helpful|great|good)
    |best practices?|recommend\w*|can|could|should|may|might|would|will|helps?|typically|often
    |usually|generally|common(?:ly)?|such as|e\.g|allows?|provides?|offers?|if|we'll|example""")

# What a piece can state.
RULE = _opens(rf"""(?:rule|policy|convention|constraint|requirement):? .+
    |{_WHEN}(?:always|never(?! (?:\w+ed|been|seen|heard|thought|had))|under no circumstances)
    |{_WHEN}(?:we|i|let's)(?:'ll| will| should)? (?:always|never)
        (?! (?:\w+[^e]ed|thought|knew|had|been|got|felt|saw|know|seem|find|feel|get))
    |{_WHEN}(?:don't|do not|avoid|only use)|we (?:don't|do not) (?:allow|use|deploy|support)
    |{_WHEN}(?:we|you|{_SUBJECT}) ?(?:(?<! a )must(?! (?:be (?:so|really)|have|feel|say)\b)
        |should (?:always|never)|(?:is|are) (?:not allowed|forbidden|required|mandatory|banned))
    |(?:all|every|each|no) {_SUBJECT}(?:should|needs?|ha(?:s|ve) to|may|goes|go)
    |.*, never (?:in|on|to|with|from|by)
    |(?:our|the|my) (?:\w++ )?(?:rule|policy|convention) is
    |.*\b(?:from now on|going forward|as a rule|in (?:the )?future,)
    |{_DEEDS} .*\b(?:(?:before|after|on|for) (?:every|each)|before (?:commit|push|merg)\w+
        |whenever|for (?:all|everything)|in this (?:repo|repository|project|codebase))""")
DECISION = _opens(rf"""(?:decision|decided|agreed|chose|going with|settled on)
    |{_DID}(?:decided|agreed|chose|chosen|opted|picked|adopted|settled on|went with|ruled out
        |standardi[sz]ed|rejected|dropped|switched|migrated)
    |{_AM}(?:going with|sticking (?:with|to)|switching|migrating|dropping)
    |(?:let's|(?:i|we)(?:'ll| will)) (?:go with|stick (?:with|to)|standardi[sz]e)
    |we(?:'ll| will) use|(?:the|our|my) decision (?:is|was)""")
PREFERENCE = _opens(rf"""preference:|prefer|call me|(?:my|our) (?:\w++ )?(?:favou?rite|prefer\w+)
    |(?:{_WE}|(?:the )?user) {_ADV}(?:(?:don't|do not|doesn't|does not|can't) {_ADV})?
        (?:prefers?|likes?|loves?|hates?|dislikes?|enjoys?|stand)(?! (?:it|that)\b)
    |i(?:'d| would) (?:rather|prefer)|{_AM}(?:not )?an? (?:\w++ )?fan of
    |i(?:'ve| have) always (?:loved|liked|preferred|hated)
    |use \S+(?: \S+){{,3}}(?:, not| instead of| rather than)
    |(?:the )?user (?:wants|expects)(?! (?:me|to)\b)|(?:i|we) want to (?:keep|avoid|stay)
    |keep (?:your )?(?:answers|replies|responses)""")
FINDING = _opens(r"""(?:gotcha|lesson|insight|root cause|cause|workaround|learned):? .+
    |(?:it )?turn(?:s|ed) out|.*\b(?:root cause|caused by|the (?:cause|culprit) (?:is|was))
    |the (?:fix|workaround|bug|problem|issue) (?:for .{1,60} )?(?:was|is that|is to)
    |.*\b(?:fail(?:s|ed|ing)?|br(?:eaks?|oke|oken)|crash\w*|hangs?|hung|flaky|slow|leak\w*
        |tim(?:es?|ed) out|deadlock\w*|(?:does|did)(?:n't| not) work)\b
        .*\b(?:because|due to|unless)""")
PERSONAL = _opens(rf"""{_DID}(?:(?:don't|do not|no longer|used to) )?
        (?:live[ds]?|moved to|relocated|grew up|work(?:ed)? (?:at|for|as|in|from|remotely)|own
        |speak|teach|study|studied|graduated|married|got (?:married|engaged|divorced|promoted)
        |was born|joined|quit|retired|manage|lead|maintain|drive|eat|drink|play|earn|volunteer
        |bought|started (?:working|a new job)|commute|report to|use|host|deploy|ship|release)
    |{_AM}(?:not |no longer )?(?:allergic|vegan|vegetarian|married|single|pregnant|diabetic|retired
        |colou?r.?blind|\w+.(?:handed|intolerant)|based in|from|living in|moving to|responsible for
        |in charge|working (?:at|as|for)|building an?
        |\d\d(?![%.\d])|an?(?! (?:bit|little|lot|tad|few)\b))
    |{_WE} (?:have|'ve got) (?:an?|two|three|four|five|\d+) (?:\S++ ){{,2}}(?:sons?|daughters?|kids?
        |child(?:ren)?|brothers?|sisters?|dogs?|cats?|degree|allergy|cars?|years of|deadline)
    |{_SUBJECT}(?:is|are) (?:my|our|(?:owned|maintained|led) by)
    |(?:i|we)(?:'ve| have) never (?!(?:thought|felt|been (?:so|more)))\w+
    |(?:my|our) (?:\S++ ){{,2}}(?:name|birthday|wife|husband|partner|sister|brother|mother|mom|mum
        |father|dad|son|daughter|dog|cat|boss|manager|job|role|time ?zone|deadline|budget|stack)
        (?:'s name)?(?:,? \S+)? {_ADV}{_STATES}""")
OWN_FACT = _opens(rf"""{_WHEN}(?:my|our|this (?:project|repo|app|codebase)) ?(?:{_SUBJECT})?
        {_ADV}{_STATES}
    |{_AM}(?:using|building|developing|running|working on|studying|learning|taking|training)
    |we {_ADV}(?:have|run|keep|store|support|meet|target|follow|write|pay)
    |i {_ADV}(?:have|run|take|go to|pay)(?! to\b)
    |{_DID}(?:set|completed|launched|deployed|upgraded|reduced|increased|scheduled|signed|hired
        |accepted|enrolled|installed|pinned|lowered|raised|booked|achieved|configured|won|moved
        |renamed|replaced|implemented|integrated|got an?)
    |(?:i|we) (?:need|have|aim|plan) to .* by (?:(?-i:[A-Z])\w++ \d\d?|\d\d? (?-i:[A-Z])\w+)""")
STATEMENT = _opens(rf"{_WHEN}{_SUBJECT}{_ADV}{_STATES} \S+")
DEFINITE = _opens(r"""the|our|my|all|every|(?-i:[A-Z][a-z]+(?:'s)?) (?:is an?|is the|owns|leads
    |manages|maintains|lives|works|prefers|moved|joined|reports)|production|prod|staging|ci""")
COMMAND = _opens(rf"""(?:now |just |then )?{_DEEDS}(?! (?:is|are|runs|uses|\w+s (?:are|run|live)))
    |(?:i|we)(?:'d like| would like| want| need) you to|you (?:should|need to|can)""")

# What weakens a piece.
PASSING = _holds(r"""right now|for now|at the moment|today|tonight|this (?:time|morning|afternoon)
    |yet|so far|just now|for a (?:sec|second|minute|moment)|trying to|(?:want|need|like) to
        (?= (?:make sure|know|understand|ensure|see|check))
    |(?:having|getting|seeing|running into|facing) (?:\S++ ){,2}
        (?:trouble|issues?|errors?|problems?)
    |(?:have|got) (?:an?|some|no) (?:\w++ )?
        (?:question|problem|issue|error|idea|doubt|feeling|function|method|snippet|bug)s?
    |(?:is|are) (?:still |now )?(?:failing|broken|down|running|passing|not working|green|done|ready)
    |(?:the|my) (?:\w++ )?(?:error|output|result|answer|code|message|issue|problem)s?
        (?: message)? (?:is|are|says)(?! that| to\b)
    |to (?:debug|troubleshoot)|struggling|confused|stuck|worried|wondering|curious
    |excited|stressed|need (?:some )?help""")
HEDGED = _holds(r"""maybe|perhaps|probably|might|possibly|likely|seems?|not sure|i (?:think|guess)
    |i believe|thinking (?:of|about)|considering|hopefully|apparently""")
OF_THE_LISTENER = _holds(r"you|your|you're")
FORMULA = re.compile(r"\\[(\[a-z]| [=×÷+^] |[²√∩]|=>|\{.*\}")

# What makes a piece concrete.
IDENTIFIER = re.compile(
    r"""`[^`]+`|https?://|\b\w+[_/]\w*[a-zA-Z]|\b[A-Z]+_\w|\b\w{2,}\.[a-z]{2,4}\b|\ --\w
    |\b[a-z]+[A-Z]\w|\bv?\d+\.\d+\.\d|\b[A-Z][\w.]+\ v?\d+\.\d|\b(?:[Pp]ort|version)\ \d
    |\b[A-Z]+-\d+\b|\b[a-z]+-[a-z]+-\d""",
    re.VERBOSE,
)
VALUE = re.compile(r"\d|\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|\b(?:daily|weekly|nightly)\b")
NAME = re.compile(r"(?<= )[A-Z]\w")
