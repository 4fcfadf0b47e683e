// colinmarc/hdfs for `rpcsim conform`: rounds of mkdirs and rename, with one pause.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

func main() {
	client, err := hdfs.New("")
	if err != nil {
		log.Fatal(err)
	}
	for i := 0; i < 10; i++ {
		made := fmt.Sprintf("/conform/made-%d", i)
		if err := client.MkdirAll(made, 0o755); err != nil {
			log.Fatal(err)
		}
		if err := client.Rename(made, fmt.Sprintf("/conform/moved-%d", i)); err != nil {
			log.Fatal(err)
		}
		if i == 4 {
			time.Sleep(400 * time.Millisecond)
		}
	}
}
