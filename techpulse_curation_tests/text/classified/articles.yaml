# Model-written, and in no model's training data.
technology:
  - |
    The database team has shipped a new query planner that chooses join orders from sampled statistics. In tests on
    a billing workload, the slowest reports finished in a third of the time. The planner is off by default in this
    release, because it can pick worse plans when tables change quickly. Administrators can enable it for a single
    session and compare the results before they commit to it.
  - |
    A federal judge ruled on Monday that a lawsuit against the social network can go ahead. The plaintiffs say that the company tracked users across other websites after they had logged out, and sold the data to advertisers. The company says that its privacy policy disclosed the practice. Regulators in Europe opened a similar inquiry last year, and the app has since added a setting that turns tracking off.
  - |
    Reading a large file in Python

    Loading a whole file into memory is simple, but it fails when the file is larger than the machine. A generator reads one line at a time instead.

    ```python
    def lines(path):
        with open(path) as stream:
            for line in stream:
                yield line.rstrip("\n")
    ```

    The caller can loop over the result as if it were a list. Memory use stays flat, and the file is closed when the loop ends.
  - |
    Retrying a request

    Networks fail, so a client should try again before it gives up. Wait longer after each attempt, and add some randomness so that clients do not all return at once.

        for (let i = 0; i < 5; i++) {
            try { return await fetch(url); }
            catch (e) { await sleep(2 ** i * 100 * Math.random()); }
        }

    Only retry requests that are safe to repeat. A payment that is sent twice is worse than one that fails.
  - |
    The chipmaker said on Thursday that its next processor will be built on a two-nanometre process and will reach laptops in the autumn. It has twelve cores and a larger cache, and the company claims that it draws a fifth less power than the current model. Analysts expect supply to be tight at first, since the same factory also makes accelerators for data centres.
  - |
    A startup that builds tools for testing language models has raised $40 million. Its software runs a model against thousands of prompts and flags answers that changed between versions. The founders say that banks and hospitals are their main customers. The money will go on hiring engineers and on computing capacity, which is now the company's largest cost.
  - |
    Attackers are exploiting a flaw in a popular VPN appliance, security researchers warned this week. The bug lets anyone who can reach the login page run commands as root. The vendor has published a patch, but scans show that about 20,000 devices are still exposed. If you run one, update it now, rotate your credentials and check the logs for accounts you do not recognise.
  - |
    Mobile operators will switch off their 3G networks by the end of next year, the regulator has confirmed. The spectrum will be reused for 4G and 5G, which carry far more data. Most customers will notice nothing, but older phones, alarms and payment terminals will stop connecting. Operators must write to everyone affected and offer a replacement to those who need one.
  - |
    We moved our build system to a shared cache last month. Before that, every pull request compiled the whole project from scratch, and I often waited forty minutes for a green tick. Now the compiler only rebuilds what changed. Our median build takes six minutes. The hard part was making the builds reproducible, since timestamps had crept into several generated files.
  - |
    To stop a runaway job, kill the child process first and then wait for it, so that it does not linger as a zombie. In a master/slave setup, the master should do the same for each slave that stops answering. Send the polite signal before the fatal one, because that gives the program a chance to flush its buffers and remove its lock files.
  - |
    Engineers have shown a warehouse robot that learns to pick up unfamiliar objects after watching a few demonstrations. Cameras on its wrist feed a neural network, which predicts where to place the gripper. It succeeded on nine attempts in ten. The team has published the code and the training data, and hopes that other laboratories will try it on cheaper hardware.
  - |
    Quantum computers store information in qubits, which are easily disturbed by heat and noise. Error correction spreads one logical qubit over many physical ones, so that faults can be found and fixed. A new experiment shows that the error rate falls as more qubits are added. That result had long been predicted, but useful machines will still need to be thousands of times larger.
spam:
  - AMAZING DEAL!!! Get the newest smartphone absolutely FREE when you click the link today. You are our lucky visitor and this offer ends at midnight. Thousands of happy customers cannot be wrong. Do not wait, claim your reward now and tell all your friends to click too. Best phones, best prices, best service, guaranteed.
  - Our revolutionary software will make you rich while you sleep. Simply install the app, press one button and watch the cash pour into your account. There is no risk and no skill is needed. Places are strictly limited, so order your copy right now for only $19.99 and receive five secret bonuses worth $2,000 absolutely free.
  - If you need the best laptop repair, our laptop repair shop is the best laptop repair near you. Cheap laptop repair, fast laptop repair and same day laptop repair are what our laptop repair experts do. For laptop repair prices and laptop repair deals, call the best laptop repair service today and book your laptop repair.
domains:
  Adult: This members-only site streams explicit videos of nude performers, with new porn scenes and live erotic shows every night.
  Arts_and_Entertainment: The actress won the top prize for her role in a musical about a jazz singer, and thanked the director and the composer of its score.
  Autos_and_Vehicles: The hatchback's turbocharged engine pulls well, though the suspension is firm and the steering feels numb. The diesel version tows more and has a six-speed manual.
  Beauty_and_Fitness: Apply a light foundation and concealer, brush on some blush, and finish with eyeliner. A weekly mask keeps dry skin and curly hair soft.
  Books_and_Literature: Her third novel follows two sisters over fifty years. The prose is spare, and the narrator's last chapter will stay with readers long after they close the book.
  Business_and_Industrial: The firm will close two plants and move production of valves and bearings to a supplier, as managers try to cut costs and win back wholesale customers.
  Computers_and_Electronics: The compiler now inlines small functions across modules, which makes the binary faster and uses less memory on older processors.
  Finance: An index fund charges lower fees than most managed portfolios. Hold some bonds too, and keep enough in a savings account to avoid borrowing on a credit card.
  Food_and_Drink: Soften the onions in olive oil, add the tomatoes and simmer for twenty minutes. Toss with the pasta, and serve with basil and grated cheese.
  Games: The dungeon's last boss drops a legendary sword, so level up your character and bring a healer before you start the raid with other players.
  Health: High blood pressure rarely causes symptoms, but it raises the risk of stroke. A doctor may prescribe medication if diet does not bring it down.
  Hobbies_and_Leisure: Cast on forty stitches with a chunky wool and knit every row. This scarf is an easy craft for beginners, and leftover yarn makes a good pompom.
  Home_and_Garden: Sand the kitchen cabinets before you paint them, then replace the tiles and the sink. Outside, mulch the flower beds and trim the hedge.
  Internet_and_Telecom: The carrier is extending its fibre broadband to rural towns, and mobile subscribers will get unlimited data and better coverage on its wireless network.
  Jobs_and_Education: Applicants to the college need a high school diploma. Tutors help undergraduates choose classes, and the careers office arranges internships with employers.
  Law_and_Government: The supreme court held that the agency had exceeded its powers under the act, and sent the case back to the lower court for a new hearing.
  News: The prime minister called a snap election on Wednesday after his coalition collapsed, and opposition parties began campaigning as polls showed a close race.
  Online_Communities: New members should say hello in the welcome thread. Moderators will lock posts that break the forum rules, and you can change your avatar on your profile.
  People_and_Society: The congregation gathers each Sunday to pray and sing, and the pastor urges families to forgive one another and to care for their neighbours.
  Pets_and_Animals: A young Labrador needs two walks a day. Reward your dog with treats, keep it on a leash near cats, and ask the veterinarian about fleas.
  Real_Estate: This four-bedroom property is on the market with a large lot near downtown. Ask the listing agent for a viewing; the condo next door is available to rent.
  Science: The researchers measured isotopes in ancient rock, and found that oxygen in the atmosphere rose earlier than geologists had thought, before complex organisms evolved.
  Sensitive_Subjects: A gunman killed five people and wounded nine in a shooting that police called a racist attack. The suspect had been charged with assault and rape before.
  Shopping: Everything in the store is half price this weekend. Use the voucher at checkout for free delivery on jackets, boots and gifts, and return any item for a refund.
  Sports: The striker scored twice in the second half as the home side came from behind to win the cup final, ending a season in which they had lost only three games.
  Travel_and_Transportation: The island is an hour from the airport by ferry. Stay in a guesthouse by the harbour, visit the old town, and book excursions early in the tourist season.
