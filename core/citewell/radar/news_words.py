"""The words of English headlines that decide whether two tell one story. A line is a group."""

# Outlets choose freely within a line.
EVENTS = """
launch unveil introduce announce release debut ship arrive available reveal
buy bought acquire acquisition takeover purchase merger merge
layoff redundancy
sue lawsuit suit
fine penalty penalise
recall
spinoff separate split
delay postpone
settle settlement
breach hack hacker cyberattack ransomware leak steal stolen theft heist
resign quit stepdown oust retire sack depart
appoint hire
die dead death dying kill mortality fatal
outage offline downtime blackout
bankruptcy bankrupt insolvency administration
ipo listing
buyback repurchase
sentence jail prison
arrest detain custody
ban outlaw prohibit
retract retraction
probe investigate investigation inquiry
"""
SYNONYMS = """
rise rose jump surge soar climb rally hike raise boost lift increase grow grew accelerate strengthen
fall fell drop plunge tumble slide slump sink sank decline ease slow cool shrink dip weaken weak weakest
cut slash reduce lower trim
approve approval clear pass authorise authorize greenlight
find found discover detect spot uncover identify unearth
earnings profit results income
outlook guidance forecast estimate expectation
beat top exceed
share stock
job worker staff employee workforce
flaw bug vulnerability
earthquake quake
ceasefire truce
close shut shutter discontinue sunset end halt suspend pause freeze stop
scrap cancel abandon calloff
hold keep leave unchanged steady
hit strike struck reach
study research researcher scientist
company firm
customer subscriber user
drug treatment medicine
say said confirm report
deal agreement agree pact accord
explode explosion blast blowup
crash accident collision
pay wage salary
price cost fee
sell sold offload divest
win won victory elect
free freed rescue
plant factory fab
chip processor semiconductor
revenue sales turnover
annual year yearly
crypto cryptocurrency
vaccine jab shot
child children kid
car vehicle auto
home house housing
film movie
fire blaze wildfire
law bill legislation
prove proof solve
hot hottest warm warmest
big biggest large largest giant huge massive
evacuate evacuation flee
build develop
fix patch
reject rebuff spurn refuse
wound injury injure
heal recover
paralyse paralyze
centre center
"""
# Two poles, divided by a slash.
OPPOSITES = """
rise rose jump surge soar climb rally hike raise boost increase grow grew accelerate gain higher high \
    up upgrade expand more strengthen strong rebound recover widen improve above bullish inflow surplus / \
    fall fell drop plunge tumble slide slump sink sank decline ease slow cool shrink dip cut slash reduce \
    lower low down downgrade contract less weaken weak narrow worsen below bearish outflow deficit sag \
    tank plummet retreat halve
win won victory succeed success beat top meet exceed profit effective / lose lost loss fail failure \
    miss disappoint trail lag ineffective
approve approval clear pass uphold upheld allow accept back agree grant sign advance / reject block \
    oppose revoke repeal ban veto deny refuse overturn strikedown dismiss scrap cancel abandon calloff
open reopen resume restore restart expand extend launch begin start renew add / close shut halt \
    suspend pause stop end freeze delay postpone cancel scrap remove discontinue
convict guilty / acquit clear
impose introduce reinstate tighten / lift remove repeal waive loosen relax
hire appoint / layoff sack resign
arrest jail detain / free freed release
land reach / crash explode
buy bought acquire / sell sold divest
hold keep unchanged / cut hike raise
join / leave quit
"""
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
record all-time_high record_high
delay push_back pushes_back pushed_back
spinoff spin_off spins_off spin-off
mars martian
moon lunar
reject vote_down votes_down voted_down turn_down turns_down turned_down
miss fall_short falls_short fell_short
blowup blows_up blew_up
launch rolls_out rolling_out is_out is_here
layoff lay_off lays_off laid_off laying_off job_cuts cut_jobs cuts_jobs
stepdown step_down steps_down stepping_down stepped_down
strikedown strike_down strikes_down struck_down
calloff call_off calls_off called_off
shut shut_down shuts_down shutting_down
bankruptcy chapter_11
rc release_candidate
"""
# The commonest words of other languages.
FOREIGN = """
al ao aos auf com como con da das de del dem den der des di dos du e é een ein eine el em en est et für het
il im ist la las le les los mais mit na nas não nos o os para pas por pour que se sur um uma un una und une
van von y zu à
"""
