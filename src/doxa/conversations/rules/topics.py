"""The words by which a fact is seen to bear on safety, or to say who somebody is."""

from doxa.text.terms import terms

SAFETY_TAG = "safety"
"""Marks a fact as bearing on health or safety, whatever its words or its language."""

SAFETY = frozenset(
    terms("""
        allergy allergic anaphylaxis anaphylactic epipen intolerant intolerance coeliac celiac
        gluten lactose asthma asthmatic inhaler diabetes diabetic insulin epilepsy epileptic
        seizure pregnant pregnancy breastfeeding medication meds medicine prescription prescribed
        pills mg antibiotics penicillin warfarin metformin statin antidepressant anticoagulant
        thinners pacemaker cardiac arrhythmia hypertension cholesterol blood kidney liver dialysis
        cancer chemo chemotherapy transplant immunocompromised hiv surgery diagnosed disease
        syndrome disorder chronic illness arthritis migraine crohn ibs injury concussion
        disability wheelchair deaf colourblind colorblind dementia depression anxiety ptsd
        bipolar adhd autistic suicidal anorexia bulimia sober sobriety alcoholic alcoholism
        hives throat swelling lithium dose addiction addict
        amoxicillin ibuprofen aspirin naproxen codeine tramadol morphine methadone prednisone
        prednisolone steroids methotrexate levothyroxine thyroid apixaban eliquis rivaroxaban
        xarelto clopidogrel atorvastatin simvastatin ramipril lisinopril amlodipine losartan
        bisoprolol metoprolol propranolol omeprazole ozempic semaglutide sertraline zoloft
        fluoxetine prozac citalopram escitalopram lexapro venlafaxine ssri maoi diazepam xanax
        gabapentin lamotrigine valproate quetiapine adderall ritalin isotretinoin accutane
        abusive stalker restraining
        alergia alérgico alérgica allergie allergique allergisch allergia allergico allergica
        embarazada enceinte schwanger grávida incinta
    """)
)
IDENTITY = frozenset(
    terms("""
        name called pronouns born old age live moved work job employer study student retired
        speak language wife husband partner married daughter son child kids dog cat vegetarian
        vegan halal kosher
    """)
)


def bears_on_safety(text: str) -> bool:
    return not SAFETY.isdisjoint(terms(text))
