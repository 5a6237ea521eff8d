"""The patterns of headings, and the test for a missing value. A pattern matches a whole heading, in any case."""

import re
from collections.abc import Sequence

from aimarkerfinder.design.hints import get_heading_hint, normalize_heading

ID_SUFFIX = r"([ _.-]?(id|no\.?|nr\.?|num(ber)?|code|name|#))?"
UNIT_SUFFIX = r"([ _.]*([(\[].*[)\]]|(in[ _.])?(y(ea)?rs?|y|months?|mo|weeks?|days?|hours?|kg|cm|kg.m2)\.?))?"
SAMPLE_PATTERN = r"#?samples?[ _.-]?(id|name)?"
FEATURE_PATTERN = (
    r"#?(metabolite|gene|protein|peptide|compound|lipid|feature|variable|probe|transcript|mirna|otu|asv|taxon|analyte)"
    r"s?([ _.]?(id|name|symbol)s?)?|datamatrix|id_ref|hugo_symbol"
)
ID_PATTERN = f"{SAMPLE_PATTERN}|{FEATURE_PATTERN}|#?(id|name)|#"
CLASS_PATTERN = r"#?(class|label|group|condition|factor|treatment|diagnosis|status|outcome|phenotype|target)(e?s)?"
TECHNICAL_PATTERN = r"order|injection|replicate|fraction|plate([ _.]?id)?|idx|index|row|id|no\.?|#"
# Columns that describe samples, under headings that no gene, protein or compound has. AGE is an analyte too.
DESCRIPTOR_PATTERN = (
    r"(?!(?-i:AGE)$)_?(((patient|donor|subject|host|gestational|maternal|body|birth|diagnosis)[ _.]?)?"
    r"(age|sex|gender|bmi|weight|height)([ _.]at[ _.].+)?|body[ _.]mass[ _.]index"
    r"|alter|geschlecht|edad|sexo|sexe|âge|imc|time|event|(overall[ _.])?survival"
    r"|([a-z]+[ _.]){0,3}(date|datum|fecha|stage|grade|bar[ _.]?code|outcome)|date[ _.].+|dob"
    r"|(sample|specimen|tube|vial|lab|case|study|record|serial|box|rack|slide|array|scan|injection)"
    r"[ _.-]?(id|no\.?|nr\.?|num(ber)?|code|#|index|order|position)"
    r"|(time[ _.]?point|visit|follow[ _.-]?up([ _.]?time)?|smok(er|ing)|ethnicity|cohort|cent(er|re)|hospital)"
    rf"{ID_SUFFIX}|(days|months|years|time)[ _.]?(to|since|from)[ _.]?[a-z_. ]+"
    r"|futime|fustat|(library|lib)[ _.]?size|(sequencing|read)[ _.]?depth|(well|plate)[ _.]?(position|row|col(umn)?)"
    rf"|unnamed: \d+){UNIT_SUFFIX}|covariate:.+"
)
# Headings that a descriptor or a measurement may have. OmicLearn starts its descriptors with an underscore.
AMBIGUOUS_PATTERN = (
    rf"(age|dose|response|responder|severity|score|rin|pmi|mmse|well|disease|ecog|race|_.+){UNIT_SUFFIX}"
    r"|.+[ _](status|group|class|score|id|code)"
)
# Columns that describe features, whatever program wrote the table.
ANNOTATION_PATTERN = (
    r"(row |average |mean )?(m[/.]?z|rt|ri|retention[ _]?(time|index)|mass|ccs)(med|min|max)?"
    r"([\W_]{0,2}(min|s|sec|da)\W?)?"
    r"|(gene|exon|transcript|effective|sequence)?[ _]?length|chr(om(osome)?)?|start|end|strand|n?peaks|charge"
    r"|p[ _-]?val(ue)?|padj|fdr|log2?[ _]?fc|mapinfo|position"
    r"|(entrez([ _]gene)?|pubchem|tax|ncbi[ _]tax|gene)[ _]?c?id|idx|index|no\.?|#"
)
# Headings that name the quantity of a column of values, the most preferred first. A unit may follow in brackets.
VALUE_PATTERNS = tuple(
    rf"(log\d*[ _]?|(normali[sz]ed|relative|peak|calculated|raw|read|gene)[ _]?)?({word})s?( ?[(\[].*)?"
    for word in (
        "value|measurement|result",
        r"conc(entration|\.)?|amount",
        "abundance|intensity|quantity|expression|expr|level",
        "area",
        "count|read",
        "height|signal|response|c[tq]|tpm|fpkm|cpm|npx|rfu|mfi",
    )
)
# Headings of a long table's keys, the most preferred first.
LONG_SAMPLE_PATTERNS = (SAMPLE_PATTERN, r"(run|file|replicate|specimen)([ _]?(id|name))?", r"eid|orig[ _]ident")
LONG_FEATURE_PATTERNS = (
    FEATURE_PATTERN,
    r"(assay|target|marker|biomarker|molecule|component|cytokine|species|genus|pathway)s?([ _]?(id|name))?|name|key",
)
STATISTIC_PATTERN = r"totals?|sum|mean|average|avg|median|st(andard|d)?[ _.]*dev(iation|\.)?|variance"
SUMMARY_PATTERN = (
    rf"((grand|overall|column|row|sample)[ _]?)?({STATISTIC_PATTERN})"
    r"([ _](of[ _])?(all|intensit(y|ies)|counts?|reads|areas?|signal|abundance|ion current))?( ?\(.*\))?[:.]?"
    r"|library[ _]?size|summe|gesamt|mittelwert|moyenne|somme|promedio"
)

NUMBER_LIKE_PATTERN = re.compile(r"[-+−(<>]?\s?\d[\d\s.,']*([eE][-+]?\d+)?[-)%]?|[-+]?inf(inity)?", re.IGNORECASE)
MISSING_PATTERN = re.compile(
    r"|'?[-–—]+|\.|\?+|#?n\.?/?a\.?|n\.d\.?|n/[df]|nan|(?-i:NaT)|#(div/0|value|num|ref)!|<na>|null|missing(:.*)?"
    r"|no data|unk(nown)?|undefined|unspecified|unassigned|unlabell?ed|\[(unknown|pending|discrepancy|not [a-z ]+)\]"
    r"|not[ _.](available|applicable|reported|provided|collected|evaluated|determined|specified|known|done)",
    re.IGNORECASE,
)
BELOW_LIMIT_PATTERN = r"(<|b|below) ?l?lo[dq]|bdl|bql|blq|nd|n\.d\.?|not (detected|found)|undet(ermined|ected|\.)?"
# Words for a measurement without a result. Among other words they are categories, as ND is for a normal diet.
NO_RESULT_PATTERN = re.compile(
    rf"{MISSING_PATTERN.pattern}|{BELOW_LIMIT_PATTERN}|none|filtered|no c[tq]", re.IGNORECASE
)
# Annotations that can identify a feature, by their key in `Provenance.feature_identities`.
IDENTITY_PATTERNS = {
    "mz": r"(row |average |mean |precursor[ _.]?)?m[/_. ]?z(med)?|mass_to_charge",
    "retention_time": r"(row |average |mean )?(rt|retention[ _.]?time)(med)?[ _.]?([(\[]?(min|s|sec)[)\]]?)?",
    "sequence": r"(asv[ _.]?)?sequence",
    "taxon_id": r"(ncbi[ _.]?)?tax(on(omy)?)?[ _.]?id",
    "lineage": r"taxon(omy)?|(consensus[ _.]?)?lineage",
    "accession": r"accession|(uniprot|ensembl|entrez|hmdb|gene|probe|protein)[ _.]?(gene[ _.]?)?ids?|inchi[ _.]?key",
}

# The patterns from here on match the result of `normalize_heading`.
STRONG_CLASS_PATTERN = r"(sample |study )?(class|label|group|condition|diagnosis|outcome|phenotype)(e?s)?"
WEAK_CLASS_PATTERN = r"(factor|treatment|status|target|response|responder|subtype|genotype|disease|case control)(e?s)?"
SAMPLE_TYPE_PATTERN = r"((sample|file|injection) ?)?type"
TISSUE_PATTERN = r"(sample |specimen |tissue )?(type|definition)|tissue( status)?|tumou?r (or )?normal"
ENDPOINTS = r"os|dfs|dfi|pfs|pfi|rfs|dss|efs|dmfs|mfs"
EVENT_WORDS = r"dead|deceased|died|death|expired|event|relapsed?|recur(red|rence)|progress(ed|ion)|metastasis|failure"
# The words that reveal the endpoint of a heading or a value, in the order in which they are searched.
ENDPOINT_PATTERNS = {
    "dfs": r"dfs|disease ?free",
    "pfs": r"pfs|progress(ion|ed)?",
    "rfs": r"rfs|relapsed?|recur(red|rence)",
    "dss": r"dss|disease specific",
    "efs": r"efs|event free",
    "mfs": r"d?mfs|metastasis",
    "dfi": "dfi",
    "pfi": "pfi",
    "os": r"os|surv(ival)?|vital|death|dead|died|deceased",
}
_SURVIVAL = rf"{ENDPOINTS}|(overall |\w+ free |disease specific )?surv(ival)?|(disease|progress\w*) free"
_TIME = r"time|days?|weeks?|months?|years?"
_UNIT = rf"(( in)? ({_TIME}|mo|yrs?))?"
TIME_PATTERN = (
    rf"((({_SURVIVAL}|follow ?up|fu|event|last contact) ?)?({_TIME})( ({ENDPOINTS}))?|({_TIME}) ?to ?[a-z ]+|duration"
    rf"|follow ?up|(t )?({_SURVIVAL})|death days to){_UNIT}"
)
EVENT_TIME_PATTERN = rf"(({_TIME}|date) (to |of )?({EVENT_WORDS})|({EVENT_WORDS}) ({_TIME}|date)( to)?){_UNIT}"
FOLLOW_UP_PATTERN = (
    rf"(({_TIME}|date) (to |of )?)?((last )?(follow ?up|fu)|last (contact|visit|seen|known alive))( date)?{_UNIT}( to)?"
)
STATUS_PATTERN = (
    rf"(({_SURVIVAL}|vital|death|event|censor(ing)?) ?)?(status|event|indicator)( ({ENDPOINTS}|death))?|fustat|alive"
    rf"|censor(ed|ing)?|cens|cnsr|outcome|(e )?({ENDPOINTS})|({EVENT_WORDS})( free)?|survival|survived|disease free"
)
# Headings that name the event, so that 1 and "yes" mean that it occurred.
EVENT_HEADING_PATTERN = (
    rf"(?!.*\b(no|non|not|without|free(?! survival event)|cens\w*|alive)\b)(\w+ ){{0,3}}({EVENT_WORDS})"
    rf"( (status|indicator|occurred|observed|flag|{ENDPOINTS}))?"
)
# Headings under which cBioPortal, Xena and R's survival package write 1 for the event.
CODED_EVENT_PATTERN = rf"(e |status )?({ENDPOINTS})( ?(status|indicator))?|fustat"


def is_missing(cell: str) -> bool:
    """Return whether the cleaned `cell` marks a missing value, in a column of any role."""
    return bool(MISSING_PATTERN.fullmatch(cell))


def is_number(cell: str) -> bool:
    """Return whether `cell` looks like a number, also in a notation that can't be parsed."""
    return bool(NUMBER_LIKE_PATTERN.fullmatch(cell))


def is_word(cell: str) -> bool:
    """Return whether `cell` is neither a number nor a measurement without a result."""
    return not is_number(cell) and not NO_RESULT_PATTERN.fullmatch(cell)


def match_pattern(pattern: str, text: str) -> re.Match[str] | None:
    """Match all of `text`, also with a space for each dot, which R writes for spaces. An empty pattern never does."""
    fullmatch = re.compile(pattern or "(?!)", re.IGNORECASE).fullmatch
    return fullmatch(text) or (fullmatch(text.replace(".", " ")) if "." in text else None)


def match_words(pattern: str, heading: str) -> re.Match[str] | None:
    """Match all of `heading` after `normalize_heading`."""
    return match_pattern(pattern, normalize_heading(heading))


def find_matches(patterns: str | Sequence[str], cells: Sequence[str]) -> list[int]:
    """Return the indices of the `cells` that match any of `patterns`, ordered by pattern."""
    matches = (
        index
        for pattern in filter(None, [patterns] if isinstance(patterns, str) else patterns)
        for fullmatch in [re.compile(pattern, re.IGNORECASE).fullmatch]
        for index, cell in enumerate(cells)
        if fullmatch(cell) or ("." in cell and fullmatch(cell.replace(".", " ")))
    )
    return list(dict.fromkeys(matches))


def find_words(pattern: str, names: Sequence[str]) -> list[int]:
    """Return `find_matches` among the `names` that are no accessions. This spares matching a million probe ids."""
    indices = [index for index, name in enumerate(names) if not name[-1:].isdigit() or ":" in name]
    return [indices[match] for match in find_matches(pattern, [names[index][:200] for index in indices])]


def find_sample_headings(header: Sequence[str]) -> list[int]:
    """Return the columns of a long table that may name its samples, the most preferred first."""
    subjects = (index for index, heading in enumerate(header) if get_heading_hint(heading) == "subject")
    return list(dict.fromkeys((*find_matches(LONG_SAMPLE_PATTERNS, header), *subjects)))
