# The built-in categories. Both judges read `description`; only the embedded one reads `subtopics`.
# After a change, check the topic test with benchmarks/embedded_judge.py.

subject_education:
  name: Subject Education
  description: Schools, universities, students, teaching, exams and school subjects
  subtopics: [
    university admissions and degrees, teachers and classroom lessons,
    exam preparation and practice questions, learning a language,
    mathematics and science explained, history and philosophy, academic research, 高考招生与考研,
    学校教育与学生]

finance_economics:
  name: Finance & Economics
  description: Stock markets, banks, investment, company business, trade and the economy
  subtopics: [
    share prices and investors, company profits and takeovers,
    economic growth and inflation, loans and personal finance, tax and accounting,
    insurance and pensions, business management and retail, wages and employment, 股市与上市公司,
    经济发展与贸易]

health_medicine:
  name: Health & Medicine
  description: Diseases, doctors, hospitals, medicines, nutrition and mental health
  subtopics: [
    symptoms and treatment, patients and medical care, drugs and clinical trials,
    epidemics and vaccines, healthy diet and weight loss, psychology and stress,
    skin and body care, pregnancy and sexual health, 中医养生与保健, 疫情防控与确诊病例]

transportation:
  name: Transportation
  description: Roads, traffic, railways, public transport, aviation, shipping and logistics
  subtopics: [
    airlines and airports, trains and metro lines, highways and bridges, buses and taxis,
    traffic jams and road accidents, freight and parcel delivery, ports and cargo ships,
    交通运输与客流]

film_entertainment:
  name: Film & Entertainment
  description: Films, television, music, theatre, performers and celebrities
  subtopics: [
    a movie and its director and actors, a television series, a band's album and songs,
    concerts and festivals, celebrity news, dance and stage shows, comics and animation,
    影视明星与娱乐圈]

tourism_geography:
  name: Travel & Geography
  description: Travel, tourists, sights, places, local culture and landscapes
  subtopics: [
    holiday destinations and travel guides, travel agencies and tours,
    mountains and national parks, historic towns and museums, hiking and camping,
    climate and geography of a region, 旅游景区与游客]

hospitality_catering:
  name: Hospitality & Catering
  description: Hotels, restaurants, food, drinks and cooking
  subtopics: [
    a recipe and its ingredients, restaurant menus and chefs, hotel rooms and guests,
    coffee and tea, wine and beer, baking and desserts, 美食与餐饮]

agriculture_fisheries:
  name: Agriculture & Fisheries
  description: Farming, crops, forestry, livestock and fishing
  subtopics: [
    farmers and harvests, growing plants and gardening, raising cattle and poultry,
    forests and trees, fisheries and fish farms, soil and fertiliser, 农业生产与农村]

automobile:
  name: Automobiles
  description: Cars, car makers, car sales, driving and repair
  subtopics: [
    a new car model and its price, engines and gearboxes, the car industry,
    electric vehicles, car maintenance and parts, trucks and motorcycles, 汽车车型与车市]

sports:
  name: Sports
  description: Sports, matches, athletes, teams and training
  subtopics: [
    a football match, a basketball game, tennis and golf tournaments,
    the Olympic Games and medals, coaches and player transfers, racing and running,
    workouts and exercise, 体育比赛与联赛]

politics_administration:
  name: Politics & Administration
  description: Government, elections, public policy, diplomacy and the military
  subtopics: [
    the president and parliament, political parties and voters, international relations,
    armed forces and weapons, war and conflict, local government and public services,
    social welfare and poverty, 党政领导与干部会议, 政府部门政策通知]

manufacturing:
  name: Manufacturing
  description: Factories, machinery, materials and industrial processes
  subtopics: [
    machines and how they work, steel and metalworking, chemicals and plastics,
    production lines and automation, equipment specifications, textiles and packaging,
    工业制造与机械设备]

computing_telecom:
  name: Computing & Telecommunications
  description: Computers, software, the internet, phones and networks
  subtopics: [
    programming and source code, apps and their features, databases and cloud servers,
    artificial intelligence, laptops and consumer electronics,
    mobile operators and broadband, websites and web design, technology companies, 互联网与通信]

real_estate_construction:
  name: Real Estate & Construction
  description: Housing, the property market, construction and home improvement
  subtopics: [
    house prices and mortgages, renting a flat, building sites and contractors,
    architecture and urban planning, interior design and furniture,
    roofing and plumbing repairs, 房地产与建筑装修]

media_journalism:
  name: Media & Journalism
  description: The press, journalism, broadcasting, publishing and social media
  subtopics: [
    newspapers and their editors, radio and television stations, press freedom,
    blogs and podcasts, advertising and public relations, photography, 新闻媒体与传播]

law_judiciary:
  name: Law & Justice
  description: Laws, courts, lawsuits, crime and legal rights
  subtopics: [
    a trial and its verdict, police arrest a suspect, lawyers and legal advice,
    contracts and legal terms, copyright and patents, fraud and corruption cases, 法律法规与案件]

safety_management:
  name: Safety Management
  description: Fire, food and workplace safety, accidents and emergencies
  subtopics: [
    firefighters and fire prevention, disaster rescue, safety inspections and hazards,
    product recalls and contamination, protective equipment, 安全生产与应急管理]

information_services:
  name: Information Services
  description: Information security, privacy and data services
  subtopics: [
    hackers and malware, passwords and encryption, personal data protection,
    data analytics and market research, IT consulting and business services,
    search marketing, 网络安全与信息服务]

literature_emotions:
  name: Literature & Emotions
  description: Fiction, poetry, essays, relationships and feelings
  subtopics: [
    a novel and its author, a story and its characters, love and marriage,
    family and childhood memories, reflections on life, faith and spirituality, 情感故事与散文,
    古典诗词与文学]

water_marine:
  name: Water Resources & Marine
  description: Rivers, water supply, floods and oceans
  subtopics: [
    dams and reservoirs, flood control and drought, drinking water and sewage treatment,
    seas and marine life, lakes and water pollution, 水利与海洋]

power_energy:
  name: Power & Energy
  description: Electricity, oil, gas, coal and renewable energy
  subtopics: [
    power plants and the grid, solar panels and wind turbines, oil prices and drilling,
    nuclear power, batteries and energy storage, carbon emissions and climate change, 电力与能源]

gaming:
  name: Gaming
  description: Video games, board games, their players and their makers
  subtopics: [
    gameplay and levels, game consoles, online role-playing games, card games and puzzles,
    casinos and betting, esports, 网络游戏与玩家]
