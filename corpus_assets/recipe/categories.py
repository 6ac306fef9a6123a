"""The built-in categories: IndustryCorpus2's 22 industries, and `general`."""

from corpus_assets.recipe.settings import Settings


class Category(Settings):
    name: str
    # What the judges take the topic to be. Without it there is no topic test.
    description: str | None = None
    # Vacancies, duties and CVs are rejected unless a category is about them.
    wants_employment: bool = False


GENERAL = "general"

BUILT_IN = {
    slug: Category(name=name, description=description)
    for slug, name, description in [
        ("subject_education", "Subject Education", "Schools, teaching, exams and school subjects"),
        ("finance_economics", "Finance & Economics", "Markets, banks, companies and the economy"),
        ("health_medicine", "Health & Medicine", "Diseases, treatment, nutrition, mental health"),
        ("transportation", "Transportation", "Roads, railways, aviation, shipping and logistics"),
        ("film_entertainment", "Film & Entertainment", "Films, television, music and performers"),
        ("tourism_geography", "Travel & Geography", "Travel, sights, places and landscapes"),
        ("hospitality_catering", "Hospitality & Catering", "Hotels, restaurants, food, cooking"),
        ("agriculture_fisheries", "Agriculture & Fisheries", "Crops, forestry, livestock, fishing"),
        ("automobile", "Automobiles", "Cars, car makers, driving and repair"),
        ("sports", "Sports", "Matches, athletes, teams and training"),
        ("politics_administration", "Politics & Administration", "Government, policy, diplomacy"),
        ("manufacturing", "Manufacturing", "Factories, machinery, materials and processes"),
        ("computing_telecom", "Computing & Telecommunications", "Computers, software, networks"),
        ("real_estate_construction", "Real Estate & Construction", "Housing, property, building"),
        ("media_journalism", "Media & Journalism", "The press, broadcasting and publishing"),
        ("law_judiciary", "Law & Justice", "Laws, courts, lawsuits and legal rights"),
        ("safety_management", "Safety Management", "Fire, food and workplace safety"),
        ("information_services", "Information Services", "Information security and data services"),
        ("literature_emotions", "Literature & Emotions", "Fiction, poetry, essays, relationships"),
        ("water_marine", "Water Resources & Marine", "Rivers, water supply, floods and oceans"),
        ("power_energy", "Power & Energy", "Electricity, oil, gas, coal and renewables"),
        ("gaming", "Gaming", "Video games, board games and their makers"),
    ]
} | {GENERAL: Category(name="General")}
