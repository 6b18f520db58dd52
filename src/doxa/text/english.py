"""Word lists. Text in another language is searched all the same, without their help."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


STOP_WORDS = _words("""
    a about after again all also am an and any are as at be because been before being both but by
    can cannot could did do does doing done during each for from had has have having he her here
    hers herself him himself his how i if in into is it its itself just me might mine more most
    much must my myself no nor not of on once only onto or other our ours ourselves shall she
    should so some such than that the their theirs them themselves then there these they this
    those through to too until us very was we were what when where whether which while who whom
    whose why will with would you your yours yourself
    aren couldn didn doesn don hadn hasn haven isn shouldn wasn weren wouldn
""")

ROLES = _words("user human assistant ai bot model agent system tool")
"""Speakers that are a part in a chat, not a name that a question would use."""

ASSISTANTS = _words("assistant ai bot model agent")

IRREGULAR = {
    form: forms[0]
    for forms in (
        group.split("/")
        for group in _words("""
            become/became begin/began/begun bite/bitten blow/blew/blown break/broke/broken
            bring/brought build/built buy/bought catch/caught child/children choose/chose/chosen
            come/came deal/dealt dig/dug draw/drew/drawn drink/drank/drunk drive/drove/driven
            eat/ate/eaten fall/fell/fallen feed/fed feel/felt fight/fought find/found fly/flew/flown
            foot/feet forget/forgot/forgotten freeze/froze/frozen get/got/gotten give/gave/given
            go/goes/went/gone grow/grew/grown hang/hung hear/heard hide/hid/hidden hold/held
            index/indices keep/kept know/knew/known lead/led learn/learnt lend/lent lose/lost
            make/made man/men mean/meant meet/met mouse/mice pay/paid person/people
            ride/rode/ridden run/ran say/said see/saw/seen seek/sought sell/sold send/sent
            shoot/shot show/shown sing/sang/sung sit/sat sleep/slept speak/spoke/spoken spend/spent
            stand/stood steal/stole/stolen swim/swam/swum take/took/taken teach/taught tell/told
            think/thought throw/threw/thrown tooth/teeth understand/understood wake/woke/woken
            rewrite/rewrote/rewritten wear/wore/worn win/won
            woman/women write/wrote/written
        """)
    )
    for form in forms[1:]
}
"""Forms that a stemmer cannot bring together."""
