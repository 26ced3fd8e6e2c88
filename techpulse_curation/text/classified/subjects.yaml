# Model-written descriptions of what the web is about, by domain. A topic must suit a document better than these do.
Adult:
  - pornography, nude photos, erotic videos and escorts
Arts_and_Entertainment:
  - films, actors, directors and the box office
  - television series, episodes, shows and streaming
  - music, bands, albums, songs and concerts
  - celebrities, gossip and the red carpet
  - theatre, dance, opera and comedy on stage
  - painting, sculpture, galleries and art exhibitions
  - photography, cameras and photographers
  - graphic design, illustration, fonts and logos
  - architecture and the design of buildings
  - comics, superheroes, anime and cartoons
Autos_and_Vehicles:
  - cars, engines, dealers and road tests
  - vehicle parts, tyres, repairs and maintenance
  - electric vehicles, charging and automated driving
  - motorcycles, bicycles, boats and trucks
Beauty_and_Fitness:
  - makeup, skin care, hair and perfume
  - clothing, dresses, shoes and fashion trends
  - jewellery, watches and handbags
  - workouts, gyms, yoga and losing weight
Books_and_Literature:
  - novels, book reviews, authors and publishers
  - poetry, short stories and creative writing
  - languages, grammar and the meaning of words
Business_and_Industrial:
  - company earnings, revenue, mergers and acquisitions
  - startups, founders and venture capital funding
  - marketing, advertising, brands and customers
  - management, leadership and business strategy
  - factories, machinery, steel and manufacturing
  - construction, contractors and building materials
  - oil, gas, mining and power plants
  - farming, crops, livestock and agriculture
  - freight, warehouses, logistics and supply chains
Computers_and_Electronics:
  - programming languages, source code, compilers and libraries
  - web development with JavaScript, HTML and CSS
  - databases, data analytics and data pipelines
  - cloud computing, servers and data centers
  - artificial intelligence, machine learning and neural networks
  - chatbots, voice assistants and language models
  - cybersecurity, hackers, malware and data breaches
  - operating systems, installing and updating software on Windows, Mac and Linux
  - office and enterprise software, tools and productivity apps
  - processors, graphics cards, chips and memory
  - laptops, monitors, keyboards and printers
  - televisions, headphones, speakers and gadgets
  - electronic circuits, sensors, cables and batteries
  - robots, drones and automation
  - virtual reality headsets and 3D graphics
Finance:
  - stocks, bonds, funds and investing
  - banks, loans, credit cards and payments
  - taxes, accounting, pensions and insurance
  - the economy, inflation, interest rates and trade
  - cryptocurrency, tokens and exchanges
Food_and_Drink:
  - recipes, ingredients, cooking and baking
  - restaurants, cafes, chefs and menus
  - wine, beer, cocktails, coffee and tea
Games:
  - video games, consoles, players and gameplay
  - board games, card games, chess and puzzles
  - casinos, poker, betting and lotteries
Health:
  - diseases, symptoms, diagnosis and treatment
  - hospitals, doctors, nurses and health care
  - drugs, vaccines and clinical trials
  - mental health, anxiety, depression and therapy
  - nutrition, diets, vitamins and supplements
  - epidemics, viruses and public health
  - dentists, surgery, pregnancy and childbirth
Hobbies_and_Leisure:
  - crafts, knitting, sewing and scrapbooking
  - camping, hiking, fishing and hunting
  - weddings, birthdays, parties and holiday celebrations
  - collecting coins, stamps, antiques and toys
Home_and_Garden:
  - furniture, interior decoration, kitchens and bathrooms
  - home repairs, plumbing, roofing, heating and cleaning
  - gardening, plants, flowers and lawns
Internet_and_Telecom:
  - smartphones, mobile apps, iPhone and Android
  - broadband, wireless networks, routers and mobile carriers
  - websites, search engines, browsers, hosting and email
  - social media platforms, their users and content moderation
  - online privacy, personal data and surveillance
  - big technology companies such as Google, Apple, Amazon and Microsoft
Jobs_and_Education:
  - schools, teachers, pupils and lessons
  - universities, degrees, courses and scholarships
  - jobs, hiring, careers and the workplace
Law_and_Government:
  - courts, judges, lawyers and lawsuits
  - crime, police, arrests and prisons
  - legislation, regulators and government agencies
  - city councils, public services and local planning
  - the military, soldiers, weapons and defence
  - terms of service, contracts and legal notices
News:
  - elections, political parties, presidents and parliament
  - foreign affairs, diplomacy and international conflict
  - weather, storms, fires, accidents and disasters
  - journalism, newspapers and the media
Online_Communities:
  - forum posts, member profiles, replies and comments
  - a personal blog about my day, my friends and my feelings
People_and_Society:
  - churches, prayer, God and the Bible
  - Islam, Judaism, Buddhism, Hinduism and spirituality
  - family, parenting, babies and children
  - dating, love, marriage and relationships
  - history, kings, empires, wars and archaeology
  - obituaries, funerals and family genealogy
  - charities, volunteers, donations and community events
  - civil rights, race, gender, immigration and protest
  - philosophy, ethics and ideas
  - self-improvement, motivation and happiness
Pets_and_Animals:
  - dogs, cats, horses and the care of pets
  - wildlife, birds, species and conservation
Real_Estate:
  - houses and apartments for sale or rent, property and mortgages
Science:
  - physics, chemistry and laboratory experiments
  - biology, genes, cells and evolution
  - space, astronomy, planets and rockets
  - climate change, pollution and the environment
  - mathematics, equations, proofs and statistics
  - academic papers, journals and research conferences
Sensitive_Subjects:
  - violence, abuse, terrorism and shootings
Shopping:
  - online shops, prices, discounts, orders and shipping
  - gifts, retail stores and product reviews
Sports:
  - football, soccer, rugby and cricket matches and leagues
  - basketball, baseball and hockey teams, coaches and scores
  - tennis, golf, boxing and motor racing
  - running, cycling, swimming and the Olympics
Travel_and_Transportation:
  - holidays, tours, beaches and sightseeing
  - hotels, resorts, rooms and bookings
  - airlines, flights, airports and aircraft
  - trains, buses, roads, taxis and traffic
