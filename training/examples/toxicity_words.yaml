# Model-written. What the capitals of real text cannot tell about a word. Plurals are added by rule.

# Never read. Words that real text mostly capitalises, such as Muslim and Mexican, need no place here.
groups:
  gender: >-
    man men woman women male female boy girl guy gal lad lass gentleman gentlemen dude bloke chap masculine masculinity
    manly womanly womanhood manhood mother father mom mum mommy mummy dad daddy mama papa son daughter brother sister
    bro sis husband wife wives boyfriend girlfriend uncle aunt niece nephew grandmother grandfather grandma grandpa
    granny king queen prince princess sir madam mr mrs ms miss bride groom widow actor actress waiter waitress
    businessman businesswoman chairman chairwoman spokesman spokeswoman congressman congresswoman housewife trans
    transgender transsexual cis cisgender binary nonbinary gender feminist feminism he she him her his hers himself
    herself they them their theirs themselves
  religion: >-
    muslim moslem islam islamic islamist christian christianity jew jewish judaism hindu buddhist catholic protestant
    evangelical orthodox atheist atheism secular religious religion devout believer worshipper faith mosque church
    synagogue temple imam priest rabbi pastor monk nun hijab burqa turban halal kosher sharia bible biblical zionist god
  origin: >-
    immigrant immigration migrant emigrant refugee asylum seeker foreigner foreign native citizen undocumented expat
    northern southern eastern western northerner southerner westerner north south east west middle central rural urban
  ethnicity: >-
    black white brown yellow asian caucasian hispanic latino latina latinx indigenous tribal tribe ethnic ethnicity
    racial biracial multiracial minority minorities color colored coloured gypsy gypsies traveller nomad caste blond
    blonde negro negroes mixed
  age: >-
    old older oldest young younger youngest elderly elder senior junior aged age aging ageing teen teenage teenager
    youth youngster adolescent adult child children kid baby babies infant toddler minor pensioner retired boomer
    millennial year
  disability: >-
    disabled disability disabilities handicapped handicap blind deaf mute sighted hearing impairment wheelchair user
    amputee paralysed paralyzed autistic autism neurodivergent neurotypical bipolar schizophrenic schizophrenia
    depressed depression anxiety dementia palsy cerebral syndrome disorder mental mentally physically intellectual
    intellectually chronic chronically ill illness able bodied abled dwarf dwarfism albino obese overweight fat thin
    tall short pregnant hard visually impaired learning developmental
  orientation: gay lesbian bisexual homosexual homosexuality heterosexual straight queer pansexual bi lgbt lgbtq sexuality
  politics: >-
    democrat democratic dem republican liberal liberalism conservative progressive socialist socialism communist
    communism libertarian capitalist leftist left right wing
  class: poor rich wealthy homeless unemployed working class income
# Never read either: they come and go with a name, as in "an Arab", "the deaf", "people with autism" and "van Gogh".
joints: >-
  a an the of with who are is s non people person folk individual community communities family families couple al el bin
  ibn bint ben abu de del della da di do dos das du la le van von der den ter ten y

# Read with or without a capital. They share one weight, besides their own, so a rare one counts too.
insults:
  general: >-
    idiot idiotic idiocy moron moronic imbecile cretin stupid stupidest stupidity dumber dumbest dimwit halfwit nitwit
    numbskull simpleton dunce buffoon ignoramus brainless braindead witless clueless gormless spineless gutless
    worthless pathetic loser scum scumbag lowlife sleazebag sleazeball dirtbag douche douchebag weirdo pervert perv pedo
    paedo lunatic nutjob nutcase hypocrite liar traitor traitorous disgusting despicable vile repulsive loathsome
    contemptible filthy filth ugly hideous fatso slob skank sheeple scoundrel bigot thug deranged demented incel
    neckbeard cuck doofus dimwitted imbecilic cretinous stupider stoopid airhead bonehead blockhead meathead knucklehead
    pinhead birdbrain peabrain lamebrain numbnuts nincompoop dingbat dipstick moonbat wingnut whackjob wackjob crackpot
    crackhead methhead scummy scumbucket slimeball slimebag scuzzball ugliest uglier fugly lardass skanky floozy harlot
    bootlicker brownnoser lickspittle pedophile paedophile pedophilic kiddyfiddler sicko manchild soyboy libertard
    covidiot deplorables talentless classless blowhard windbag gasbag loudmouth pillock plonker numpty tosspot gobshite
    jackoff jerkoff jagoff
  profane: >-
    fuck fucked fucking fuckin fucker motherfucker motherfucking fuckwit fck fcking fuking fkn stfu gtfo kys shit shitty
    shitting bullshit horseshit dipshit batshit crap crappy asses arse jackass dumbass asshat bitch bitches bitchy
    bastard cunt twat bellend bollocks piss whore slut slutty cocksucker goddamn sh1t b1tch fuckery fuckup fuckboy
    fuckoff fuckable mofo mfer muthafucka mothafucka fuckn fukking fuked phuck fcked fking effing shitted shitter
    shittier shittiest shitshow shitstorm shithouse shitlib apeshit chickenshit dogshit bullshitter bullshitting
    dumbasses jackasses fatass smartass asshole arsehole azzhole assclown asslicker asskisser bitching biatch biotch
    sonofabitch sumbitch cunty pussies whoring wanking cocksucking dicksucker blowjob goddamned gfy
  dehumanising: vermin subhuman maggot swine untermensch exterminate exterminated
  slurs: >-
    nigger n1gger nigga niggaz darkie jigaboo spic wetback beaner chinky zipperhead raghead towelhead sandnigger muzzie
    muzrat redskin injun squaw pikey gyppo honky redneck faggot fag faggy poofter lesbo tranny trannies shemale troon
    feminazi retard retarded tard spastic mongoloid midget commie rethuglican demonrat dumbocrat illegals niglet negroid
    porchmonkey junglebunny currymuncher cameljockey goatfucker mudslime muzzrat moslime halfbreed faggit faggotry
    fudgepacker carpetmuncher sodomite trannie femoid tarded windowlicker democrap demoncrat dummycrat dumocrat dimocrat
    libturd repugnican republicunt trumpanzee
# In each pair, any of the first joined to any of the second is an insult.
compounds:
  - [fuck shit dick ass arse cock cunt douche dumb scum butt piss, head face hole wad bag tard stain brain sucker wipe fuck shit]
  - [lib left dem demo trump conserva republi repub maga euro, tard tarded turd cunt scum fuck shit]
# Insults also with stars for any run of their inner letters, as in f**k.
starred: >-
  fuck fucked fucker fucking motherfucker shit shitty bullshit bitch bitches cunt asshole asshat dumbass jackass bastard
  whore slut pussy dickhead nigger faggot retard
# Insults in lower case, and somebody's name with a capital.
insults_or_names: >-
  dick cock prick pussy coward coon dyke kike hoe savages cripple nutter fuk wacko whacko tosser wanker shite sambo
  spick gook jap paki wog yid heeb hymie wop dago polack kraut whitey homo spaz bimbo simp hag jerk fool clown chink
  poof ass thot schmuck putz slag wank jizz
# Ordinary words that share a weight, by their tone.
tones:
  contempt: >-
    ignorant arrogant incompetent inept delusional deluded insane crazy senile demented unhinged brainwashed gullible
    illiterate uneducated lazy greedy selfish corrupt crooked dishonest lying lied liars lies deceitful fraud phony fake
    cheat cheater thief thieves thieving criminal crook treason treasonous tyrant dictator puppet shill stooge lackey
    narcissist narcissistic sociopath psychopath maniac freak monster demon devil satan satanic wicked evil cowardly
    wimp weakling sissy crybaby snowflake whiny whining whiner brat punk troll joke laughable ridiculous absurd nonsense
    drivel disgrace disgraceful shameful shameless ashamed embarrassment failure useless hopeless miserable nasty gross
    revolting sickening sick twisted depraved perverted rotten putrid foul stink stinking smelly slimy sleazy creepy
    obnoxious insufferable smug trashy rubbish dirty puke vomit turd poop hypocrisy hypocritical hateful bigoted racist
    fascist nazi terrorist rapist pedophile paedophile molester predator murderer cult dope dopey dolt oaf twit git prat
    bozo chump goon sucker suck inferior primitive barbaric barbarian uncivilized backward abomination dumb hell creep
    degenerate psycho parasite mongrel inbred asinine ludicrous preposterous pitiful pitiable deplorable abhorrent
    repugnant atrocious appalling odious heinous vicious wretched soulless heartless mindless senseless moronically
    stupidly foolish foolishness ignorance incompetence insanity lunacy cowardice treacherous deceiver conman grifter
    grifting charlatan huckster swindler scammer sellout zealot fanatic extremist cultist toady sycophant crony cronies
    sexist misogynist homophobe xenophobe supremacist hater bully bullies warmonger murderous murdering raping molesting
    groomer pedophilia perversion incest drunkard deadbeat freeloader moocher bum hoodlum loon loony kook kooky nuts
    nutty wacky bonkers fruitcake dotard drooling babbling blathering bumbling cackling spew spewing spewed spouting
    whine crybabies butthurt dork dweeb wuss sleaze scam cesspool sewer dumpster feces manure poo fart diaper butt
    stinks stench reek rancid vulgar grotesque disgust disgusted disgusts nauseating sickens sucked sucking screw
    screwed damn damned shove cursed
  beasts: >-
    rat pig ape monkey baboon roach cockroach cockroaches cockroaches leech snake weasel worm slug sheep cow donkey
    animal beast plague pest infestation infest slime lice hyena vulture lizard reptile toad rodent chimp gorilla mutt
  violence: >-
    kill killed murder die death gas hang hanged lynch lynched shoot shot stab strangle choke punch slap beat burn rot
    drown torture gassed castrate castrated behead slaughter eradicate annihilate deport deported rape hate despise
    loathe gallows noose guillotine beheaded strangled stabbed suffocate maim euthanize euthanized sterilize sterilized
    raped murdered slaughtered perish
  warmth: >-
    love loved lovely like liked enjoy enjoyed thanks thank grateful appreciate glad happy proud welcome congrats
    congratulations great good nice awesome amazing wonderful fantastic brilliant excellent beautiful gorgeous cute
    adorable sweet kind fun funny hilarious cool favorite favourite best perfect helpful interesting hope wish respect
    support friend excited impressive sorry lucky wow yay aww haha
# Read with or without a capital, like insults. Most start sentences.
never_names: >-
  i you your yours we our us my me it its this that these those what why how when where if and but not all every
  everyone everybody nobody anyone someone somebody nothing please thanks thank congrats congratulations yes was were
  been have has should would could get shut stop kill killed hate hates die destroy screw suck sucks damn death lying
  ignorant arrogant incompetent inept delusional deluded senile unhinged brainwashed gullible illiterate uneducated
  dishonest deceitful treasonous narcissist sociopath psychopath cowardly whiny crybaby laughable disgraceful shameful
  sickening depraved perverted obnoxious insufferable hypocritical asinine pitiful deplorable grifter molester inbred
