# Model-written descriptions. Those for technews come with a pattern for the addresses of their stories.
web-topics:
  Art & Design: art, design, architecture and photography
  Crime & Law: crime, police, courts and the law
  Education & Jobs: education, schools, universities, jobs and careers
  Entertainment: films, television, music and celebrities
  Fashion & Beauty: fashion, clothes, cosmetics and beauty
  Finance & Business: finance, business, companies and investing
  Food & Dining: food, cooking, recipes and restaurants
  Games: video games, board games and gambling
  Hardware: computer hardware, phones and electronic devices
  Health: health, medicine, diseases and their treatment
  History: history, past wars and archaeology
  Home & Hobbies: home improvement, gardening, pets and crafts
  Industrial: manufacturing, mining, agriculture and industry
  Literature: books, novels, poetry and their authors
  Politics: politics, government and elections
  Religion: religion, faith, churches and spirituality
  Science & Tech.: science, research, nature and mathematics
  Social Life: family, friends, dating and relationships
  Software: software applications, websites and how to use them
  Software Dev.: programming and software development
  Sports & Fitness: sports, teams, matches and fitness
  Transportation: cars, trains, aircraft and other transport
  Travel: travel, holidays, hotels and places to visit
technews:
  cryptography and the security of software: /security/|secur|hack(er|ed|ing|s)|ransomw|malware|encrypt|cyber|vulnerab|breach|phish|zero-trust
  self-driving cars and autonomous vehicles: self-driving|autonomous-(veh|car|driv|truck)|waymo|driverless|robotaxi|autopilot
  video games: /games/|/pc-gaming/|gaming|video-?game|/esports|xbox|nintendo|playstation
  bitcoin, blockchains and cryptocurrencies: bitcoin|blockchain|crypto(curr|-|/)|nft|ethereum|web3
  robots and robotics: robot(s|ic|-|/)
  virtual and augmented reality: \b(vr|ar|oculus|hololens)\b|virtual-reality|augmented-reality
  quantum computing: quantum
  medicine and health care: health|medic|hospital|doctor|cancer|patient|clinical|disease|drug|covid|vaccin
news-french:
  technology:
  - 'technology: computers, phones, artificial intelligence and the internet'
  - 'la technologie : ordinateurs, téléphones, intelligence artificielle et internet'
  health:
  - health, medicine, diseases and their treatment
  - la santé, la médecine, les maladies et leur traitement
  sports:
  - sports, teams, matches and athletes
  - le sport, les équipes, les matchs et les athlètes
  politics:
  - politics, government and elections
  - la politique, le gouvernement et les élections
  business:
  - business, companies, markets and the economy
  - les entreprises, les marchés et l'économie
