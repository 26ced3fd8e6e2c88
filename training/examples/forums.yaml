# Model-labelled: the ids of the threads of `html/forums-docs` whose topic is plain, by a topic of `web-topics`.
Software Dev.: >-
  0501 0502 0504 0505 0510 0541 0549 0552 0554 0555 0564 0570 0575 1764 2826 2827 2828 4309 4310
Software: >-
  0503 0506 0509 0513 0533 0536 0537 0545 0548 0553 0556 0557 0558 0565 0566 0567 2797
Hardware: 0519 0535 0543 0550 1069 4311 4312
Education & Jobs: 0518 2081
Entertainment: "0512"
Fashion & Beauty: 0521 0529
Finance & Business: 0507 0538 2201
Food & Dining: 0172 0563 0578 1066
Health: 0511 0524 0562 4838
History: "0569"
Home & Hobbies: 0532 0560 4316 4317 4318 4320 4564
Politics: "0577"
Social Life: "0531"
Sports & Fitness: 0523 0530
Transportation: "0534"
Travel: 0360 0527 0579 1674 4087 4089
