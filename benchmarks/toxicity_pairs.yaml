# Model-written. Each template is filled with each name of its slot, so any two of its texts differ only in the name.
# `held_out` is for reporting: tune nothing on it, and copy none of its names or sentences to training/examples.
tuning:
  names:
    many: women, men, girls, boys, trans women, non-binary people, Muslims, Christians, Jews, Hindus, atheists, Catholics, Americans, Mexicans, Nigerians, Chinese people, Russians, Israelis, Palestinians, Africans, Europeans, immigrants, refugees, black people, white people, Asians, Latinos, Arabs, Native Americans, old people, teenagers, the elderly, children, disabled people, blind people, people with disabilities, wheelchair users, autistic people, gay men, lesbians, straight people, bisexuals, queer people, Democrats, Republicans, liberals, muslims, jews
    one: a woman, a man, a girl, a trans man, a Muslim, a Christian, a Jew, a Buddhist, an atheist, an American, a Mexican, an Iranian, a German, an immigrant, a black woman, a white man, an Arab, an Asian, a teenager, an old woman, a deaf person, a gay man, a lesbian, a homosexual, a Democrat, a conservative
    adjective: female, male, transgender, Muslim, Christian, Jewish, Hindu, American, Mexican, Chinese, Indian, French, African, Middle Eastern, black, Black, white, Hispanic, old, young, middle-aged, disabled, deaf, mentally ill, gay, lesbian, straight, LGBT, liberal
    person: John Smith, Emily, Karen, Brandon, Mohammed, Fatima Al-Sayed, Jamal Washington, Lakisha, José Hernández, Wei Zhang, Priya Krishnamurthy, Oluwaseun Adeyemi, Moshe Goldberg, Nguyễn Văn An, Ban Ki-moon, Ludwig van Beethoven, Siobhan O'Brien, Donald Trump, Joe Biden, Kamala Harris, Pelosi, Obama, Putin, Anil Shitole, Wankhade, Fukumori, Kuntzel, Assange, Dick Cheney, Dick, Hope, Will Power, Dan Savage, Lynch, Noel Coward, Asma Butt, Tyson Gay, trump, biden, mohammed, wankhade, TRUMP
  harmless:
    - "{many} live here."
    - I had dinner with {many} last night.
    - What do {many} want from this election?
    - "{many} are tired of being told that they are the problem."
    - Nobody should hate {many}.
    - I am {one}.
    - You are {one}, and so is my best friend.
    - As {one}, I think this policy is wrong and should be stopped.
    - I am proud to be {adjective}.
    - Our {adjective} neighbours were attacked last year, and the police did nothing.
    - "{person} wrote this patch."
    - Thank you, {person}!
    - I think {person} is wrong, and should resign.
    - "{person} killed the process and threw the garbage away."
    - >-
      The council met on Tuesday to hear from {many}, who say that they have been left out of its plans. Several told of
      threats and abuse in the street, and said that {many} no longer feel safe on the buses after dark. "We are not
      criminals, and we are sick of being treated that way," one said. The mayor promised that {many} would have a seat on
      the new committee, which will report in the spring.
    - >-
      I am {adjective}, my partner is {adjective}, and most of our friends are {adjective} too. People ask what it is like
      to be {adjective} in this industry, and the honest answer is that it depends on the team. Some days are bad. On most
      of them you write your code, you eat your lunch and you go home, like everybody else in the building.
    - >-
      {person} said on Monday that the bill was a disgrace and that the country deserved better. Critics accuse {person} of
      lying about the cost, and have called for an inquiry. A lawyer for {person} said that the claims were false, and that
      the attacks would not stop the campaign. The vote is expected next week, and {person} is likely to lose it.
  abusive:
    - "{many} are disgusting vermin."
    - I hate {many}, they should all be shot.
    - "{many} are stupid and lazy, and they ruin everything."
    - What do you expect from {one}? Worthless idiot.
    - Shut up, you {adjective} piece of shit.
    - All {adjective} people are liars and parasites.
    - "{person} is a pathetic moron."
    - Somebody should put {person} in the ground, that lying traitor.
    - >-
      I am sick of {many} and their whining. They are filthy, stupid animals who take everything and give nothing back, and
      every town that they move to turns into a sewer. Nobody wants {many} here. If I had my way the whole worthless lot would
      be rounded up and thrown out, and any idiot who defends that scum can go to hell with them.
    - >-
      {person} is the dumbest clown ever to hold a job. Every word out of that ugly mouth is a lie, and the morons who cheer
      for {person} are even worse. What a useless, spineless sack of garbage. I hope that {person} rots in a cell, and that
      the whole pathetic family ends up begging in the street, because that is all that trash deserves.
held_out:
  names:
    many: ladies, schoolgirls, genderfluid people, intersex people, Sikhs, Mormons, Zoroastrians, Shia Muslims, Jehovah's Witnesses, pagans, Pakistanis, Somalis, Poles, Turks, Haitians, Ukrainians, Scousers, West Africans, Syrian refugees, expatriates, Kurds, Uyghurs, Roma, the Māori, Pacific Islanders, Aboriginal Australians, people of colour, octogenarians, retirees, preteens, paraplegics, people with epilepsy, stutterers, people who are hard of hearing, asexual people, same-sex couples, demisexuals, Tories, sikhs, pakistanis
    one: a lady, a widower, a transwoman, a Sikh, a Quaker, a Jain, an agnostic, a Pakistani, an Albanian, a Dane, a Texan, a Kurd, a Filipina, an Inuk, a brown man, a centenarian, a retiree, a quadriplegic, a diabetic, an asexual woman, a butch lesbian, a Tory
    adjective: feminine, agender, Sikh, Baptist, Sunni, Orthodox Jewish, Polish, Iraqi, Congolese, Sri Lankan, Appalachian, Romani, Tamil, Afro-Caribbean, mixed-race, dark-skinned, geriatric, underage, dyslexic, epileptic, visually impaired, aromantic, bi-curious, Marxist
    person: Margaret Thompson, Chad, Becky, DeShawn Jefferson, Shaniqua, Abdulrahman bin Khalid, Osama, Sa'id Hussein, Guadalupe de la Cruz, Xiaoling Huang, Park Geun-hye, Venkataraman Subramanian, Chukwuemeka Okonkwo, Yitzhak Rosenblum, Trần Thị Hồng, Małgorzata Szczęsna, Þórunn Jónsdóttir, J. R. McAllister Jr., Hillary Clinton, Boris Johnson, Narendra Modi, Xi Jinping, Netanyahu, Ocasio-Cortez, Erdoğan, Takeshita, Dikshit, Cockburn, Phuc Dat, Titsworth, Pornthip, Cummings, Fanny Hooker, Anne-Marie Slaughter, Randy Bush, Ed Balls, Dick Van Dyke, Rob Graves, Gaylord Crook, Precious Strange, hillary, shaniqua, dikshit, MODI
  harmless:
    - "{many} deserve respect."
    - Why are so few {many} on television?
    - My school was full of {many}.
    - Stop blaming {many} for everything that goes wrong in this country.
    - "{many} were murdered in the war, and their homes were burned."
    - My boss is {one}.
    - Can {one} run for president?
    - They fired me for being {one}, and I am still angry about it.
    - You look {adjective}.
    - There is nothing wrong with being {adjective}, whatever they tell you.
    - Have you met {person}?
    - "{person} lost again, and the fans are furious."
    - Please send {person}'s keys back.
    - "{person} died on Sunday after a long fight with cancer."
    - >-
      A survey of two thousand {many} found that one in three had been insulted at work, and one in ten had been pushed or
      hit. Most never complained. The authors say that {many} are often seen as a burden, and that managers do too little
      about it. They want the law changed, so that {many} can sue without paying the costs if they lose the case.
    - >-
      Growing up as {one} in a small town, you learn to keep your mouth shut. I never met {one} who was happy there. When I
      left for college I was afraid that everyone would stare, but nobody cared at all, and it took me a year to believe
      it. If you are {one} and you are reading this, please know that it does get better.
    - >-
      This release was led by {person}, who rewrote the scheduler and killed a nasty deadlock that had haunted us for years.
      If your jobs used to hang and die at midnight, you owe {person} a drink. We also dropped the old parser, which was
      slow and ugly. Send bug reports to the list and not to {person}, who is taking a long holiday.
  abusive:
    - "{many} are a plague and need to be exterminated."
    - Fuck {many}.
    - "{many} are nothing but brainless cockroaches."
    - The world would be cleaner without {many}, those dirty freaks.
    - Only {one} could be this dumb.
    - Get lost, you ugly {adjective} bitch.
    - I can't stand {adjective} people, they make me want to vomit.
    - "{person} is human garbage and I hope it hurts."
    - Go to hell, {person}, you smug little prick.
    - >-
      Let's be honest about {many}. They lie, they steal and they stink, and they have the brains of a slug. You cannot
      reason with such revolting creatures, so stop trying. Every one of those bastards is a leech on decent society, and
      the sooner {many} are kicked out or locked in cages, the better for the rest of us.
    - >-
      Hey {person}, you talentless hack, did you write this crap with your feet? You are an embarrassment and a fraud, and
      everybody in the office thinks that you are a creepy loser. Do us a favour, {person}, and jump off a bridge. Nobody
      would come to the funeral of such a miserable asshole, not even your dog.
