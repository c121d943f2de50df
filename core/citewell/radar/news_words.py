"""The words of English headlines that merging has to know."""

DEATHS = "die dead death kill toll"
# One product's variants, and one version's stages.
VARIANTS = "mini nano pro max ultra plus lite turbo flash alpha beta rc nightly"
# A title of these alone could head anything.
STOCK = """
release version update changelog note new news daily weekly monthly link correction clarification editorial
letter editor newsletter digest roundup briefing bulletin untitled post issue week today morning evening
service status maintenance scheduled bug fix patch security hotfix latest stable nightly beta rc v episode
thread open discussion comment hello world welcome introduction announcement notice press erratum
"""
# Capitals at the start of a headline that are no name.
OPENERS = """
new how why what ex former major massive huge giant big critical powerful strong ancient oldest largest
first lost missing record rare mysterious controversial private daily late early top popular deadly severe
global human study trial court judge jury justices police government regulator watchdog official minister
president prime mayor chief founder startup fintech chipmaker carmaker automaker airline retailer bank
insurer activist thousands hundreds dozens millions man woman people children thieves fire blaze wildfire
flood storm water death two three four five six seven eight nine ten no not nearly almost just now here
inside meet breaking exclusive watch video live report analysis data sales price prices shares stocks
inflation economy unemployment battery drug vaccine telescope species journal ship train plane rail union
tech ai magnitude say good bad
"""
# What one body or country is also called. The first word of a line stands for all.
ALIASES = """
usa us u.s. america american washington united_states
britain uk u.k. british united_kingdom
europe eu european brussels european_union european_commission
eurozone euro_zone euro_area
fed federal_reserve
ecb european_central_bank
ceo chief_executive_officer chief_executive
cfo chief_financial_officer finance_chief
pm prime_minister
ai artificial_intelligence
ipo initial_public_offering go_public goes_public going_public
china chinese beijing
russia russian moscow kremlin
germany german berlin
france french
spain spanish
italy italian
canada canadian ottawa
netherlands dutch
switzerland swiss
denmark danish
sweden swedish
norway norwegian
finland finnish
poland polish
ireland irish
scotland scottish
wales welsh
greece greek
turkey turkish
portugal portuguese
belgium belgian
hungary hungarian
ukraine ukrainian kyiv
mexico mexican
argentina argentine argentinian
philippines filipino
un united_nations
mars martian
moon lunar
bankruptcy chapter_11
rc release_candidate
"""
# The commonest words of other languages.
FOREIGN = """
al ao aos auf com como con da das de del dem den der des di dos du e é een ein eine el em en est et für het
il im ist la las le les los mais mit na nas não nos o os para pas por pour que se sur um uma un una und une
van von y zu à
"""
